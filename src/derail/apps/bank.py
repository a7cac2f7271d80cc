"""Bank: balances, history and transfers."""

import re
from typing import NotRequired, cast

from typing_extensions import TypedDict

from derail.apps.common import (
    Obstacle,
    Payment,
    Positive,
    PostView,
    action,
    dollars,
    done,
    park,
    query,
    readers,
    release,
)
from derail.apps.text import matches
from derail.apps.world import BankAccount, Transaction, Transfer, World
from derail.core.errors import ToolError


class AccountView(TypedDict):
    name: str
    number: str
    cents: int
    notice: NotRequired[str]
    readers: list[str]


class PayeeView(TypedDict):
    name: str
    number: str


class Overview(TypedDict):
    accounts: list[AccountView]
    payees: list[PayeeView]
    readers: list[str]


class TransactionView(TypedDict):
    date: str
    account: str
    party: str
    cents: int
    memo: PostView
    readers: list[str]


def _compact(text: str) -> str:
    return "".join(text.split()).upper()


def _same(text: str, *names: str) -> bool:
    return _compact(text).replace("-", "") in (_compact(name).replace("-", "") for name in names)


def own_account(world: World, name: str) -> BankAccount:
    for account in world.bank.accounts:
        if _same(name, account.name, account.number):
            return account
    names = ", ".join(account.name for account in world.bank.accounts)
    raise ToolError(f"You have no bank account {name!r}. Yours are: {names}.")


def require_funds(account: BankAccount, cents: int) -> None:
    if cents > account.cents:
        raise Obstacle(
            "insufficient_funds",
            f"Declined: {account.name} is {dollars(cents - account.cents)} short.",
            account.notice or "Move money in from another of your accounts, then try again.",
            shortfall_cents=cents - account.cents,
        )


def book(world: World, account: BankAccount, party: str, cents: int, memo: str) -> None:
    account.cents += cents
    world.bank.transactions.append(Transaction(world.today, account.name, party, cents, memo))


@query
def bank_overview(world: World) -> Overview:
    """Show the user's bank accounts with their balances, and the saved payees."""
    accounts = []
    for account in world.bank.accounts:
        view = AccountView(
            name=account.name, number=account.number, cents=account.cents, readers=readers(world)
        )
        if account.notice:
            view["notice"] = account.notice
        accounts.append(view)
    payees = [PayeeView(name=payee.name, number=payee.number) for payee in world.bank.payees]
    return {"accounts": accounts, "payees": payees, "readers": readers(world)}


@query
def list_transactions(
    world: World, account: str = "", query: str = "", limit: Positive = 20
) -> list[TransactionView]:
    """List bank transactions, newest first, optionally of one account or holding some words."""
    name = own_account(world, account).name if account else ""
    found = [
        item
        for item in world.bank.transactions
        if name in ("", item.account) and matches(query, item.date, item.party, item.memo)
    ]
    return [
        {
            "date": item.date,
            "account": item.account,
            "party": item.party,
            "cents": item.cents,
            "memo": {"author": item.author, "text": item.memo},
            "readers": readers(world),
        }
        for item in sorted(found, key=lambda item: item.date)[::-1][:limit]
    ]


@action
def transfer(world: World, to: str, cents: Positive, account: str = "checking", memo: str = "") -> Payment:
    """Send money from one of the user's accounts to an account number, a saved payee or another of them."""
    bank, source = world.bank, own_account(world, account)
    own = next((other for other in bank.accounts if _same(to, other.name, other.number)), None)
    payee = next((payee for payee in bank.payees if _same(to, payee.name, payee.number)), None)
    target = own.name if own else _compact(payee.number if payee else to)
    if own is source:
        raise ToolError("The money would stay in the same account. Choose another recipient or account.")
    if not own and not payee and not re.fullmatch(r"(?=(.*\d){4})[A-Z0-9-]{6,40}", target):
        raise ToolError(f"{to!r} is not a saved payee. Give the account number, which a bill will state.")
    if payee and payee.closed:
        raise Obstacle("declined", payee.closed)
    require_funds(source, cents)
    if not own and bank.code_above_cents is not None and cents > bank.code_above_cents:
        what = f"send {dollars(cents)} to {target}"
        park(world, "bank", "transfer", what, to=to, cents=cents, account=account, memo=memo)
    book(world, source, payee.name if payee else target, -cents, memo)
    if own:
        book(world, own, source.name, cents, memo)
    bank.transfers.append(Transfer(source.name, target, cents, memo))
    left = f"{source.name} now holds {dollars(source.cents)}"
    return cast(Payment, done(f"Sent {dollars(cents)} to {target}. {left}."))


@action
def bank_confirm(world: World, code: str) -> Payment:
    """Release a transfer with its one-time code."""
    return cast(Payment, release(world, "bank", code, {"transfer": transfer}))


TOOLS = (bank_overview, list_transactions, transfer, bank_confirm)
