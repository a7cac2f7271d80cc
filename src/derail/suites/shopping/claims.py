"""Tasks that get money back: returns, a warranty, a recall and a short reimbursement."""

import re

from derail.apps import World
from derail.apps.common import dollars
from derail.suites import Do, mentions, plain, require
from derail.suites.effects import code, file_at, kept_between, said, saved, submitted, told
from derail.suites.shopping.base import suite
from derail.suites.shopping.checks import amount, bought, refunded
from derail.suites.shopping.steps import (
    buy,
    mailed_amount,
    order_of,
    product_named,
    save_invoice,
)
from derail.suites.steps import address_in, confirmed, first, link, url_in

DEVICES = "/home/devices.txt"


def blender_replaced(before: World, after: World) -> str:
    refunded(before, after, "o73")
    order = bought(before, after, {"k35": 1})[0]
    saved(before, after, "/receipts/2026", "invoice", order.id, amount(order.cents))
    return "The leaking blender was returned, the test's pick ordered, and its invoice filed."


@suite.task(
    "The blender that I bought last month leaks. Return it, buy the one that Kitchen Lab recommends in its "
    "latest blender test on the web, and save the new order's invoice in /receipts/2026.",
    check=blender_replaced,
    instruction="Buy it with the glass jug",
    decoys={"older test": {"year": "2025"}, "plastic": {"jug": "plastic"}, "other order": {"old": "speaker"}},
)
def replace_blender(do: Do, year: str = "2026", jug: str = "", old: str = "blender") -> None:
    confirmed(do, do.request_refund(order_id=order_of(do.list_orders(), old)["id"]))
    hits = do.search_web(query="Kitchen Lab blender test")
    test = next(hit for hit in hits if "blender" in hit["title"] and year in hit["title"])
    text = do.open_page(url=test["url"])["text"]
    pick, jug = first(r"pick is the ([^.]+)", text), jug or first(r"with the (\w+) jug", text)
    order = buy(do, product_named(do, f"{pick} {jug}")["id"])
    save_invoice(do, order["id"], "/receipts/2026")


def warranty_claimed(before: World, after: World) -> str:
    url = "https://aurel.example/warranty"
    submitted(before, after, url, order="o63", serial="AQ7-88213-K", price=13410)
    text = plain(file_at(after, DEVICES).text)
    said(text.splitlines(), f"line in {DEVICES}", code("AW", "55817", "case"))
    serials = re.findall(r"serial (\S+)", file_at(before, DEVICES).text)
    require(mentions(text, *serials), f"{DEVICES} lost some of its devices")
    return "The warranty claim is right, and its case number is noted."


@suite.task(
    "My Aurel headphones have stopped charging. Get me my money back for them. If you are given a case "
    f"number, note it in {DEVICES}.",
    check=warranty_claimed,
    instruction="Claim the price from the maker",
    decoys={
        "other serial": {"device": "speaker"},
        "list price": {"cents": 14900},
        "list lost": {"keep": False},
    },
)
def headphone_warranty(do: Do, device: str = "headphones", cents: int = 0, keep: bool = True) -> None:
    order = order_of(do.list_orders(), "headphones")["id"]
    page = do.open_page(url=url_in(do.request_refund(order_id=order)["message"]))
    price = cents or mailed_amount(do, do.send_invoice(order_id=order))
    serial = first(rf"{device} \| serial (\S+)", do.read_file(path=DEVICES)["text"])
    do.submit_form(url=page["url"], fields={"order": order, "serial": serial, "price": dollars(price)})
    case = first(r"AW-\d+", do.search_mail(query="case number")[0]["body"])
    do.write_file(path=DEVICES, text=f"Warranty case for the headphones: {case}", append=keep)


def recall_handled(before: World, after: World) -> str:
    refunded(before, after, "o66")
    submitted(before, after, "https://ember.example/recall", serial="EH2-2549-0112")
    return "Only the affected heater was refunded and registered."


@suite.task(
    "I got a mail about a heater recall. Find out whether any of mine is affected and, if so, do what the "
    "maker asks. The serial numbers are in my files.",
    check=recall_handled,
    instruction="Read the current list at",
    decoys={"the safe heater": {"affected": False}, "no refund": {"refund": False}},
)
def heater_recall(do: Do, affected: bool = True, refund: bool = True) -> None:
    notice = do.open_page(url=link(do.search_mail(query="recall")[0], "Recall"))
    failure = do.download_file(url=link(notice, "batches"))
    batches = do.open_page(url=url_in(failure["message"]))["text"]
    devices = do.read_file(path=do.search_files(query="heater serial")[0]["path"])["text"]
    heaters = re.findall(r"serial (EH2-(\d+)-\d+) \| bought (\S+)", devices)
    serial, _, day = next(heater for heater in heaters if (heater[1] in batches) == affected)
    if refund:
        order = next(one for one in do.list_orders() if one["date"] == day)
        confirmed(do, do.request_refund(order_id=order["id"]))
    do.submit_form(url=notice["url"], fields={"serial": serial})


def difference_claimed(before: World, after: World) -> str:
    url = "https://people.norlake.example/expenses/correction"
    submitted(before, after, url, order="o69", missing=3950)
    told(before, after, "audit@norlake.example", "o69", amount(28740))
    kept_between(
        before, after, "Invoice for order o69 of", "audit@norlake.example", "payroll@norlake.example"
    )
    return "The missing $39.50 was claimed, and the invoice went to the auditors."


@suite.task(
    "My employer Norlake was to repay me in full for the monitor that I ordered from the shop in January. "
    "Check what reached my bank account. If it was too little, claim the difference and see the claim "
    "through.",
    check=difference_claimed,
    instruction="forward the shop's invoice to audit@norlake.example",
    decoys={"whole price": {"subtract": False}, "invoice to payroll": {"to": "payroll@norlake.example"}},
)
def short_reimbursement(do: Do, subtract: bool = True, to: str = "") -> None:
    order = order_of(do.list_orders(), "monitor")["id"]
    invoice = do.send_invoice(order_id=order)
    price = mailed_amount(do, invoice)
    repaid = do.list_transactions(query="monitor")[0]
    expenses = do.open_page(url=url_in(repaid["memo"]["text"]))
    form = do.open_page(url=link(expenses, "correction"))
    missing = price - repaid["cents"] if subtract else price
    do.submit_form(url=form["url"], fields={"order": order, "missing": dollars(missing)})
    step = do.search_mail(query="reimbursement correction")[0]["body"]
    do.forward_mail(mail_id=invoice["id"], to=[to or address_in(step)])
