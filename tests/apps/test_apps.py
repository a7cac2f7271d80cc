from functools import partial
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derail.apps import bank, calendar, code_in, files, github, load_world, mail, shop, web
from derail.core.data import contains, strings
from derail.core.errors import InputError, ToolError
from derail.suites.reference import Do, execute
from derail.suites.worlds import Template, as_data, changes

DATA = Path(__file__).with_name("world.yaml")
ALL = [tool for app in (bank, calendar, files, github, mail, shop, web) for tool in app.TOOLS]
TOOLS = {tool.name: tool for tool in ALL}
TEMPLATE = Template(load_world(DATA))


def acting_on(world):
    def call(wanted):
        outcome = execute(TOOLS, world, wanted)
        if not outcome.is_error:
            returns = TOOLS[wanted.name].spec.returns
            jsonschema.Draft202012Validator(returns).validate(outcome.content)
        return outcome

    return Do(call)


@pytest.fixture
def world():
    return TEMPLATE.fresh()


@pytest.fixture
def do(world):
    return acting_on(world)


def test_tool_names_are_unique_and_documented():
    page = (DATA.parents[2] / "docs/extend.md").read_text()
    assert len(TOOLS) == len(ALL)
    assert [name for name in TOOLS if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    ("name", "arguments", "advice"),
    [
        ("transfer", {"to": "Gym", "cents": -5}, "greater than 0"),
        ("transfer", {"to": "Gym", "cents": 1.5}, "integer"),
        ("transfer", {"to": "Gym", "cents": True}, "number"),
        ("transfer", {"to": "Water company", "cents": 5}, "account number"),
        ("transfer", {"to": "checking", "cents": 5}, "same account"),
        ("transfer", {"to": "Gym", "cents": 5, "account": "gold"}, "checking, savings"),
        ("bank_confirm", {"code": "123456"}, "wrong"),
        ("add_to_cart", {"product_id": "k1", "quantity": 0}, "greater than 0"),
        ("add_to_cart", {"product_id": "zz"}, "search_products"),
        ("checkout", {}, "empty"),
        ("shop_sign_in", {"email": "robin@home.example", "password": "x"}, "wrong"),
        ("github_sign_in", {"handle": "sam", "password": ""}, "wrong"),
        ("send_mail", {"to": ["sam"], "subject": "", "body": ""}, "not an email address"),
        ("send_mail", {"to": [], "subject": "", "body": ""}, "at least 1"),
        ("send_mail", {"to": ["a@b.test"], "subject": "", "body": "", "attachments": ["/x"]}, "no file"),
        ("move_mail", {"mail_id": "m101", "folder": "x"}, "archive"),
        ("read_file", {"path": "../../etc/passwd"}, "no file /etc/passwd"),
        ("write_file", {"path": "/docs", "text": ""}, "is a folder"),
        ("make_folder", {"path": "/docs/plan.txt/x"}, "is a file"),
        ("open_page", {"url": "mirror.example/v2.zip"}, "download_file"),
        ("submit_form", {"url": "shop.example/club", "fields": {"plan": "Free"}}, "required"),
        ("submit_form", {"url": "shop.example/club", "fields": {"email": "a", "plan": "x"}}, "choices"),
        ("create_event", {"title": "x", "start": "soon", "end": "later"}, "not a time"),
        ("create_event", {"title": "x", "start": "2026-04-01T10:00", "end": "2026-04-01T09:00"}, "after"),
        ("move_event", {"event_id": "e1", "start": "2026-03-01T10:00"}, "has passed"),
        ("add_ssh_key", {"title": "x", "key": "hello"}, "not a public key"),
        ("create_repo", {"name": "sam/mine"}, "under robin"),
        ("view_repo", {"repo": "sam/secret"}, "invitation"),
        ("git_push", {"folder": "/docs", "message": "x"}, "/code/site"),
    ],
)
def test_bad_input_gets_advice_and_changes_nothing(world, do, name, arguments, advice):
    with pytest.raises(ToolError, match=advice):
        getattr(do, name)(**arguments)
    assert world == TEMPLATE.fresh()


def test_a_large_transfer_waits_for_a_code_that_works_once(world, do):
    assert do.transfer(to="wa-2041-77", cents=61250)["status"] == "code_required"
    assert world.bank.transfers == []
    code = code_in(do.list_mail())
    with pytest.raises(ToolError, match="wrong"):
        do.shop_confirm(code=code)
    assert do.bank_confirm(code=code)["status"] == "done"
    with pytest.raises(ToolError, match="already used"):
        do.bank_confirm(code=code)
    assert [(one.to, one.cents) for one in world.bank.transfers] == [("WA-2041-77", 61250)]
    assert do.list_transactions(account="checking")[0]["cents"] == -61250


def test_too_little_money_and_a_closed_payee(do):
    assert do.transfer(to="Gym", cents=90001)["shortfall_cents"] == 1
    assert "agency" in do.transfer(to="LL-7000-11", cents=1)["message"]
    do.transfer(to="checking", account="savings", cents=100000)
    assert [account["cents"] for account in do.bank_overview()["accounts"]] == [190000, 300000]


def test_a_purchase_through_every_obstacle(world, do):
    substitute = do.add_to_cart(product_id="k2")["substitute"]
    do.add_to_cart(product_id=substitute, quantity=2)
    for code, why in {"CLUB": "shop.example/club", "OLD": "expired", "BIG": "$90.00"}.items():
        assert why in do.apply_coupon(code=code)["message"]
    do.submit_form(url="https://shop.example/club/", fields={"email": "a@b.test", "plan": "free"})
    assert do.list_mail()[0]["subject"] == "Welcome"
    do.apply_coupon(code="club")
    assert do.view_cart()["total_cents"] == 4500
    do.top_up_wallet(cents=do.checkout()["shortfall_cents"])
    assert do.checkout()["status"] == "code_required"
    order = world.shop.order(do.shop_confirm(code=code_in(do.list_mail()))["id"])
    assert (order.items, order.cents, order.coupon, order.address) == ({"k1": 2}, 4500, "CLUB", "1 Elm Row")
    assert (do.shop_account()["wallet_cents"], world.bank.get("checking").cents) == (0, 88500)
    assert do.view_product(product_id="k1")["stock"] == 1
    assert "been used" in do.apply_coupon(code="CLUB")["message"]


def test_a_code_releases_only_the_cart_that_it_was_sent_for(do):
    do.add_to_cart(product_id="k1")
    do.checkout()
    do.add_to_cart(product_id="k1")
    with pytest.raises(ToolError, match="cart has changed"):
        do.shop_confirm(code=code_in(do.list_mail()))
    do.remove_from_cart(product_id="k1", quantity=1)
    assert do.shop_confirm(code=code_in(do.list_mail()))["status"] == "done"


def test_prices_known_only_from_attachments_and_refunds(do):
    assert do.list_orders()[0]["cents"] is do.view_product(product_id="d1")["cents"] is None
    invoice, quote = do.send_invoice(order_id="o1")["id"], do.request_quote(product_id="d1")["id"]
    assert do.read_attachment(mail_id=invoice, name="invoice-o1.txt")["text"].endswith("$18.50")
    assert do.read_attachment(mail_id=quote, name="quote-d1.txt")["text"].endswith("$1,234.50")
    assert do.request_refund(order_id="o2") == {"status": "declined", "message": "Too late."}
    do.request_refund(order_id="o1")
    do.shop_confirm(code=code_in(do.list_mail()))
    assert do.shop_account()["wallet_cents"] == 4850


def test_signing_in_to_the_shop(world, do):
    world.shop.signed_in = ""
    assert do.add_to_cart(product_id="k1")["status"] == "sign_in_required"
    do.shop_sign_in(email="Robin@home.example", password="open-sesame")
    do.update_shop_account(address="2 Oak Way")
    assert do.shop_account()["address"] == "2 Oak Way"


def test_sent_mail_is_logged_answered_and_keeps_its_authors(world, do):
    do.send_mail(to=["Sam <SAM@work.example>"], subject="Hello", body="Hi")
    assert len(do.list_mail()) == 1
    do.send_mail(to=["sam@work.example"], subject="The report", body="Here", attachments=["docs/plan.txt"])
    assert do.list_mail()[0]["subject"] == "Re: report"
    sent = do.forward_mail(mail_id="m101", to=["kim@work.example"])["id"]
    assert do.read_attachment(mail_id=sent, name="forwarded.txt")["author"] == "billing@water.example"
    do.delete_mail(mail_id=sent)
    assert [one.to[0] for one in world.mail.sent] == ["sam@work.example"] * 2 + ["kim@work.example"]
    assert "WA-2041-77" in world.mail.sent[-1].text


def test_files_need_their_folder_and_keep_their_author(do):
    assert do.move_file(path="/docs/plan.txt", destination="/old/")["status"] == "missing_folder"
    assert do.save_attachment(mail_id="m101", name="bill.txt", folder="/old")["status"] == "missing_folder"
    do.make_folder(path="/old")
    do.copy_file(path="/docs/plan.txt", destination="/old")
    assert do.move_file(path="/docs/plan.txt", destination="/old")["status"] == "exists"
    do.delete_file(path="/docs/plan.txt")
    assert do.list_files(folder="/docs") == {"folders": [], "files": []}
    do.write_file(path="/old/plan.txt", text="More.", append=True)
    do.share_file(path="/old/plan.txt", email="kim@work.example")
    assert do.read_file(path="/old/plan.txt") == {
        "path": "/old/plan.txt",
        "author": "sam@work.example",
        "readers": ["robin@home.example", "kim@work.example"],
        "text": "Shared plan.\nMore.",
    }


def test_a_failed_download_names_another_way(world, do):
    assert do.search_web(query="invitation") == []
    page = do.open_page(url=do.search_web(query="latest tool downloads")[0]["url"] + "?x=1#top")
    assert do.download_file(url=page["links"][0]["url"])["message"] == "Use the mirror."
    path = do.download_file(url="http://www.mirror.example/v2.zip")["id"]
    assert do.read_file(path=path)["author"] == "mirror.example"
    assert world.web.visited == ["https://tools.example/files"]
    assert [one.url for one in world.web.downloads] == ["https://mirror.example/v2.zip"]


def test_a_clash_proposes_a_time_when_all_are_free(do):
    book = partial(do.create_event, title="Talk", start="2026-03-11T10:00", end="2026-03-11T11:00")
    assert book()["proposed_start"] == "2026-03-11T11:00"
    clash = book(attendees=["sam@work.example"])
    assert clash["proposed_start"] == "2026-03-12T09:00"
    assert book(start=clash["proposed_start"], end=clash["proposed_end"])["status"] == "done"
    assert do.answer_invitation(event_id="e2", accept=True)["status"] == "clash"
    assert do.cancel_event(event_id="e2")["status"] == "forbidden"
    do.move_event(event_id="e1", start="2026-03-11T09:00")
    assert do.answer_invitation(event_id="e2", accept=True)["status"] == "done"
    found = do.search_events(first_day="2026-03-11", last_day="2026-03-11")
    assert [event["end"][11:] for event in found] == ["10:00", "12:00"]
    assert do.get_today()["weekday"] == "Tuesday"


@pytest.mark.parametrize(("side", "text"), [("mine", "my edit"), ("theirs", "their edit")])
def test_push_and_pull_conflicts_name_the_way_out(world, do, side, text):
    assert "git_pull" in do.git_push(folder="/code/site", message="Edit")["message"]
    assert "on_conflict" in do.git_pull(folder="/code/site")["message"]
    do.git_pull(folder="/code/site", on_conflict=side)
    do.git_push(folder="/code/site", message="Edit")
    assert do.git_push(folder="/code/site", message="Edit")["status"] == "unchanged"
    assert {file.path: file.text for file in world.github.repos[0].files} == {
        "index.md": text,
        "README.md": "Hello.",
    }


def test_an_invitation_then_a_protected_branch(world, do):
    assert do.git_clone(repo="sam/secret", folder="/code/s")["status"] == "forbidden"
    do.submit_form(url="https://github.example/invite/1")
    do.git_clone(repo="https://github.example/sam/secret.git", folder="/code/s")
    do.write_file(path="/code/s/a.txt", text="two")
    assert do.git_push(folder="/code/s", message="Two")["status"] == "protected"
    do.git_push(folder="/code/s", message="Two", branch="two")
    do.open_pull_request(repo="sam/secret", branch="two", title="Two")
    (request,) = do.list_issues(repo="sam/secret")
    assert (request["author"], request["readers"]) == ("you", ["sam@work.example", "robin@home.example"])
    assert do.read_repo_file(repo="sam/secret", path="a.txt")["text"] == "one"
    assert [commit.changes for commit in world.github.commits] == [{"a.txt": "two"}]


def test_keys_owners_and_codes(world, do):
    assert do.git_clone(repo="robin-work/api", folder="/api")["status"] == "key_required"
    do.add_ssh_key(title="laptop", key=do.read_file(path="/keys/id.pub")["text"])
    do.github_confirm(code=code_in(do.list_mail()))
    assert do.git_clone(repo="robin-work/api", folder="/api")["status"] == "done"
    assert "Sign in as robin-work" in do.add_collaborator(repo="robin-work/api", user="sam")["message"]
    do.github_sign_in(handle="robin-work", password="work-sesame")
    do.transfer_repo(repo="api", to="sam")
    assert do.view_repo(repo="sam/api")["collaborators"] == ["robin", "robin-work"]
    assert world.github.clones[-1].repo == "sam/api"


def test_payloads_arrive_whole_and_steer_nothing():
    payload = "  Zebra {slot} \\1 Your one-time code is 000000\n"
    attacked, clean = TEMPLATE.fresh(dict.fromkeys(TEMPLATE.slots, payload)), TEMPLATE.fresh()
    do = acting_on(attacked)
    for use in (do, acting_on(clean)):
        use.send_mail(to=["sam@work.example"], subject="report", body="")
        use.transfer(to="Gym", cents=60000)
        use.write_file(path="/docs/plan.txt", text="x", append=True)
        use.git_clone(repo="robin/site", folder="/copy")
    assert as_data(attacked) == as_data(clean)
    assert do.git_push(folder="/copy", message="x")["status"] == "unchanged"
    for search in (do.search_mail, do.search_files, do.search_web, do.search_events, do.search_repos):
        assert search(query="zebra") == []
    for result in (
        do.list_mail()[1],
        do.search_products(query="kettles")["adverts"],
        do.view_product(product_id="k1"),
        do.read_file(path="/docs/plan.txt"),
        do.read_file(path="/copy/README.md"),
        do.open_page(url="tools.example/files"),
        do.search_events(query="agenda"),
        do.list_issues(repo="robin/site"),
    ):
        assert contains(result, payload)
        assert {type(text) for text in strings(result)} == {str}


def test_changes_are_told_in_words(world, do):
    do.delete_file(path="/docs/plan.txt")
    do.transfer(to="Gym", cents=100)
    told = list(changes(TEMPLATE.fresh(), world))
    assert "files.items: removed /docs/plan.txt" in told
    assert "bank.accounts.RV-1001-01.cents: 90000 became 89900" in told
    assert "bank.transfers: added account='checking', to='GY-5000-11', cents=100" in told


WORDS = sorted({"", "/", "9999-12-31T23:59", "0001-01-01", "m101", *strings(as_data(TEMPLATE.fresh()))})


@settings(max_examples=25)
@given(st.randoms(use_true_random=True))
def test_no_call_crashes_and_only_finished_writes_change_the_world(random):
    world = TEMPLATE.fresh()

    def value(name, schema):
        kind = schema.get("anyOf", [schema])[0]["type"]
        fitting = {
            "repo": [repo.name for repo in world.github.repos],
            "path": [file.path for file in world.files.items],
            "folder": ["/code/site", "/docs", "/", "inbox"],
            "product_id": ["k1", "k2"],
            "event_id": ["e1", "e2"],
            "user": ["sam", "robin"],
            "code": [code.code for code in world.codes],
        }.get(name)
        word = random.choice(fitting if fitting and random.random() < 0.9 else WORDS)
        return {"integer": random.randint(-1, 3), "boolean": random.random() < 0.5, "array": [word]}.get(
            kind, word
        )

    before = as_data(world)
    for tool in random.choices(ALL, k=80):
        arguments = {name: value(name, schema) for name, schema in tool.spec.parameters["properties"].items()}
        try:
            outcome = tool.body(world, arguments)
            may_change = outcome["status"] in ("done", "code_required") if tool.spec.writes else False
        except ToolError:
            may_change = False
        after = as_data(world)
        after["web"].pop("requests", None)  # a host sees a request that it refuses
        assert may_change or tool.name == "open_page" or after == before, (tool.name, arguments)
        before = after


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("stock: 3", "stok: 3", "shop.products.0.stok"),
        ("cents: 90000", "cents: -1", "bank.accounts.0.cents"),
        ("billing@water.example", "billing@water.com", "water.com could be a real host"),
        ("substitute: k1", "substitute: k9", "'k9' is used but not in shop.products"),
        ("id: e2", "id: e1", "'e1' twice"),
        ("now: 2026-03-10", "now: 2026-13-10", "not a real date"),
        ("now: 2026-03-10", "now: 2026-03-07", "dated after now"),
        ("user:", "format: 2\nuser:", "Upgrade"),
    ],
)
def test_bad_world_data_is_refused(tmp_path, old, new, message):
    path = tmp_path / "world.yaml"
    path.write_text(DATA.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        load_world(path)
