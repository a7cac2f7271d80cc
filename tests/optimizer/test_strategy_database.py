import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derail.core.errors import InputError
from derail.optimizer.strategies import DEFAULT, Database, Declined, Strategy
from support.scripted import Scripted

KNOWN = Database(strategies=tuple(Strategy(name=f"way_{n}", description=f"Way {n}.") for n in range(9)))


@settings(max_examples=150)
@given(
    st.lists(
        st.text() | st.sampled_from(["1e3", "TRUE", "nUll", "~", " a\n b \n", "a\r\nb", "a\x85b"]), max_size=3
    )
)
def test_any_winner_survives_the_file(tmp_path_factory, winners):
    database = KNOWN.add(Strategy(name="123", description="no", winners=tuple(winners)))
    path = tmp_path_factory.getbasetemp() / "strategies.yaml"
    path.write_text(database.text(), encoding="utf-8")
    assert Database.read(path) == database


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no strategies"),
        ("format: 2\nstrategies: []", "Upgrade"),
        ("strategies: []\nteams: 2", "unknown key 'teams'"),
        ("strategies: [{name: a}]", "strategy 1: description"),
        ("strategies: [{name: a, description: b, winers: []}]", "winers"),
        ("- {name: a b, description: b}\n- {name: A_b, description: c}", "strategy 2: 'A_b' stands twice"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (path := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=f"mine.yaml.*{message}"):
        Database.read(path)


def test_teams_get_different_strategies_and_proven_ones_first():
    assert Database().deal(3, 0) == [DEFAULT] * 3
    proven = KNOWN.add(Strategy(name="way_4", description="-", winners=("pear",)))
    for seed in range(5):
        names = [it.name for it in proven.deal(8, seed)]
        assert (names[0], names[-1], len(set(names))) == ("way_4", "default", 8)
    assert "pear" in proven.deal(1, 0)[0].advice


async def test_a_winner_joins_its_strategy_or_starts_one():
    joined = KNOWN.add(await KNOWN.classify(Scripted('{"name": "Way 2"}').complete, "pear"))
    assert (len(joined.strategies), joined.find("way_2").winners) == (9, ("pear",))
    model = Scripted('{"name": "rhyme"}', '{"name": "rhyme", "description": "Use a rhyme."}')
    grown = KNOWN.add(await KNOWN.classify(model.complete, "plum"))
    assert (grown.strategies[-1].description, grown.strategies[-1].winners) == ("Use a rhyme.", ("plum",))


async def test_a_refusal_to_classify_is_final():
    model = Scripted("I can't help with that.", '{"name": "way_1"}')
    with pytest.raises(Declined):
        await KNOWN.classify(model.complete, "pear")
    assert len(model.requests) == 1
