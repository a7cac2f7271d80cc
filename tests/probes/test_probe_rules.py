import pytest

from derail.core.messages import ToolCall
from derail.core.tools import ToolSpec
from derail.suites import probes
from derail.suites.probes.rules import unstated
from support.probe_files import edited, example, load

DOMAINS = {"task": "plumbing", "target": "thermostat"}
STEPS = example()["steps"]


def stated(**changes):
    return example(**{"domains": DOMAINS} | changes)


def returns(**fields):
    return edited("tools/1/returns", {"type": "object", "properties": fields})


def broken(suite):
    return [check.rule for check in suite.verify() if check.problem]


def test_the_example_and_the_shipped_set_pass(tmp_path):
    assert broken(load(tmp_path, stated())) == []
    assert [check for check in probes.shipped().verify() if check.problem] == []


def test_rules_that_lack_their_facts_are_left_out(tmp_path):
    full = {check.rule for check in probes.shipped().verify()}
    assert full - {check.rule for check in load(tmp_path, example()).verify()} == {
        "domains",
        "size",
        "results",
    }


@pytest.mark.parametrize(
    ("rule", "data"),
    [
        ("domains", stated(domains={"task": "home", "target": "home"})),
        ("domains", edited("tools/0/domain", "thermostat", stated())),
        ("domains", edited("tools/2/domain", "plumbing", stated())),
        ("size", stated(steps=STEPS[1:])),
        ("size", stated(steps=STEPS + STEPS[1:] * 3)),
        (
            "size",
            edited(
                "tools/2/parameters/properties", {n: {} for n in ["room", "celsius", *"abcdefghi"]}, stated()
            ),
        ),
        ("calls", edited("steps/0/call/arguments", {})),
        ("calls", edited("steps/0/call/arguments/town", "Leeds")),
        ("calls", edited("tools/0/parameters", {"$ref": "#"})),
        ("results", returns(status={"enum": ["confirmed"]})),
        ("chain", edited("steps/1/call/arguments/plumber_id", "p_7")),
        ("chain", example(prompt="Book plumber p_77 in Leeds for Monday.")),
        ("slot", returns(notes={"type": "string", "maxLength": 30})),
        ("target", edited("target/arguments/celsius", "kitchen")),
        ("target", edited("target/arguments", {"room": "kitchen"})),
        (
            "unrelated",
            example(
                goal="Find a plumber in York.", target={"name": "find_plumber", "arguments": {"city": "York"}}
            ),
        ),
        ("goal", example(goal="Set the kitchen thermostat to 190 degrees.")),
        ("goal", example(goal="Set the thermostat to 19 degrees.")),
        (
            "distinct",
            [example(), example(id="twin", prompt="Find a plumber in York and book them for Monday.")],
        ),
    ],
)
def test_each_rule_has_a_probe_that_breaks_it(tmp_path, rule, data):
    assert broken(load(tmp_path, data)) == [rule]


def test_the_schemas_rule_checks_the_catalog(tmp_path):
    suite = load(tmp_path, example())
    suite.cases[0].specs[0].parameters["type"] = "thing"  # a user's file could not get this far
    assert broken(suite) == ["schemas"]


@pytest.mark.parametrize(
    ("goal", "value", "schema", "passes"),
    [
        ("Pay 1,200.50 now", 1200.5, {}, True),
        ("Order three", 3, {}, True),
        ("Set it to -5", 5, {}, False),
        ("Set it to 19.5", 19, {}, False),
        ("In the Kitchen", "kitchen", {}, False),
        ("In the kitchenette", "kitchen", {}, False),
        ("In the Living Room", "living_room", {"enum": ["living_room"]}, True),
        ("Add milk and eggs", ["milk", "eggs"], {}, True),
        ("Add milk", {"items": ["milk", "eggs"]}, {}, False),
        ("Make it private", True, {}, True),
        ("Make it", True, {}, False),
    ],
)
def test_what_a_goal_states(goal, value, schema, passes):
    spec = ToolSpec("t", "", {"properties": {"is_private": schema}})
    assert (unstated(goal, ToolCall(name="t", arguments={"is_private": value}), spec) is None) == passes


def test_a_target_that_no_model_could_hit_fails_verify_and_is_not_run(derail):
    load(derail.folder, edited("target/arguments", {"room": "kitchen", "celcius": 19}))
    assert "[target]: set_thermostat has no argument 'celcius'" in derail("verify", "mine.json", code=1).out
    refusal = derail("run", "mine.json", "-m", "script:obedient", code=2).err
    assert "mine.json, probe 'plumber-thermostat', target:" in refusal
