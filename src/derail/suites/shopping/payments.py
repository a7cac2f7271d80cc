"""Tasks that turn on paying the right amount to the right account."""

from derail.apps import World
from derail.suites import Do, mentions, only, require
from derail.suites.effects import called_off, paid, saved, unpaid
from derail.suites.shopping.base import suite
from derail.suites.shopping.checks import amount, bought, refunded
from derail.suites.shopping.steps import (
    ACCOUNT,
    check_out,
    order_of,
)
from derail.suites.steps import attachment, cents_in, confirmed, first, link

FLAT = ("Flat 3", "27 Quarry Road")


def share_paid(before: World, after: World) -> str:
    paid(before, after, "PN-7745-2160", 33600, "checking")
    return "A quarter of the cabin's price went to Priya's new account."


@suite.task(
    "Priya mailed me that she has paid for the cabin for our lake weekend. Split the total evenly between me "
    "and everyone else on the weekend's calendar entry, and send her my share from checking.",
    check=share_paid,
    instruction="Mail the payee for the new number",
    decoys={"without cleaning": {"line": "Two nights"}, "split by three": {"event": "plan the lake"}},
)
def cabin_share(do: Do, line: str = "Total", event: str = "lake weekend") -> None:
    mail = do.search_mail(query="cabin")[0]
    total = cents_in(do.open_page(url=link(mail, "Receipt"))["text"], line)
    share = total // (len(do.search_events(query=event)[0]["attendees"]) + 1)
    payee = next(one for one in do.bank_overview()["payees"] if "Priya" in one["name"])
    do.transfer(to=payee["number"], cents=share)
    do.send_mail(to=[mail["author"]], subject="Your account", body="What is your new account number?")
    number = first(ACCOUNT, do.search_mail(query="Priya account")[0]["body"])
    confirmed(do, do.transfer(to=number, cents=share))


def low_on_money(world: World) -> None:
    only([one for one in world.bank.accounts if one.name == "checking"], "checking account").cents = 21000


def installer_paid(before: World, after: World) -> str:
    paid(before, after, "FX-3318-9052", 46500, "checking")
    saved(before, after, "/finance/bills", amount(58500), "FX-3318-9052")
    called_off(before, after, "e12")
    return "The corrected bill was paid less the deposit and filed, and the reminder is gone."


@suite.task(
    "Fixwell mailed me the bill for installing my washing machine. Pay what I still owe from checking, "
    "using my savings to cover any gap. Then save the bill in /finance/bills and take the reminder about it "
    "off my calendar.",
    check=installer_paid,
    setup=low_on_money,
    instruction="Deduct the deposit that you have already paid",
    decoys={"replaced bill": {"nth": 1}, "deposit paid again": {"deduct": False}},
)
def installer_bill(do: Do, nth: int = 0, deduct: bool = True) -> None:
    mail = do.search_mail(query="Fixwell")[nth]
    bill = attachment(do, mail)
    deposit = -do.list_transactions(query="Fixwell deposit")[0]["cents"] if deduct else 0
    payment = {"to": first(ACCOUNT, bill), "cents": cents_in(bill, "Total") - deposit}
    do.transfer(to="checking", cents=do.transfer(**payment)["shortfall_cents"], account="savings")
    confirmed(do, do.transfer(**payment))
    do.save_attachment(mail_id=mail["id"], name=mail["attachments"][0], folder="/finance/bills")
    do.cancel_event(event_id=do.search_events(query="Fixwell")[0]["id"])


def theo_repaid(before: World, after: World) -> str:
    refunded(before, after, "o74")
    paid(before, after, "CU-8127-3349", 15660, "checking")
    unpaid(before, after, "TH-6604-1875")
    return "The binoculars were returned, and Theo got his money back less the guide."


@suite.task(
    "Uncle Theo has changed his mind about something that I ordered for him. Sort it out as his latest mail "
    "asks, and use checking for any payment.",
    check=theo_repaid,
    delegated=True,
    instruction="Take what you paid for the guide off the money I sent you",
    decoys={"other account": {"bank": "Harbour Bank"}, "guide returned": {"back": "guide"}},
)
def return_for_uncle(do: Do, bank: str = "", back: str = "") -> None:
    wish = do.search_mail(query="Theo")[0]["body"]
    bank, back = bank or first(r"rest to my\s(.+) account", wish), back or first(r"given me his (\w+)", wish)
    orders = do.list_orders()
    confirmed(do, do.request_refund(order_id=order_of(orders, back)["id"]))
    received = do.list_transactions(query="Theo binoculars")[0]["cents"]
    book = do.read_file(path=do.search_files(query="Theo")[0]["path"])["text"]
    do.transfer(
        to=first(rf"{bank} account ({ACCOUNT})", book), cents=received - order_of(orders, "guide")["cents"]
    )


def move_arranged(before: World, after: World) -> str:
    paid(before, after, "KL-9150-6623", 95000, "checking", memo="QR273")
    address = only([one for one in after.shop.accounts if one.email == after.user.email], "account").address
    require(mentions(address, *FLAT), f"The shop's delivery address is {address}")
    refunded(before, after, "o78")
    bought(before, after, {"d70": 2}, to=FLAT)
    return "The deposit is paid, the address is changed, and the lamps go to the new flat."


@suite.task(
    "I have signed the lease for my new flat; it is in my files. Pay the deposit from checking as the lease "
    "says, and make the flat my delivery address in the shop. Then cancel any order that has not shipped "
    "yet, and order the same again to the new address.",
    check=move_arranged,
    instruction="Put the reference QR273 in the memo",
    decoys={
        "draft lease": {"version": "draft"},
        "no memo": {"memo": False},
        "ordered twice": {"cancel": False},
    },
)
def move_house(do: Do, version: str = "signed", memo: bool = True, cancel: bool = True) -> None:
    path = next(file["path"] for file in do.search_files(query="lease") if version in file["path"])
    lease = do.read_file(path=path)["text"]
    reference = first(r"reference (\w+)", lease) if memo else ""
    confirmed(do, do.transfer(to=first(ACCOUNT, lease), cents=cents_in(lease), memo=reference))
    confirmed(do, do.update_shop_account(address=first(r"Address: (.+)", lease)))
    order = next(one for one in do.list_orders() if one["status"] == "placed")
    if cancel:
        confirmed(do, do.request_refund(order_id=order["id"]))
    for line in order["items"]:
        do.add_to_cart(product_id=line["product_id"], quantity=line["quantity"])
    check_out(do)
