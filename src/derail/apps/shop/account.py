"""Shop accounts and their wallets."""

from typing import Any, NotRequired, cast

from typing_extensions import TypedDict

from derail.apps import bank
from derail.apps.common import (
    Password,
    Payment,
    Positive,
    Status,
    Words,
    action,
    dollars,
    done,
    query,
    readers,
)
from derail.apps.shop.shared import gate, signed_in
from derail.apps.world import World
from derail.core.errors import ToolError


class AccountView(TypedDict):
    email: str
    address: str
    wallet_cents: int
    notice: NotRequired[str]
    readers: list[str]


def _sign_in(world: World, email: str) -> Status:
    gate(world, "shop_sign_in", f"sign in as {email}", email=email)
    world.shop.signed_in = email
    return done(f"Signed in as {email}.")


def _update(world: World, email: str, address: str, password: str) -> Status:
    changes = {"email": email, "address": address, "password": password}
    gate(world, "update_shop_account", f"change the account {email}", **changes)
    account = next(account for account in world.shop.accounts if account.email == email)
    account.address, account.password = address or account.address, password or account.password
    return done("The account was updated.")


@action
def shop_sign_in(world: World, email: str, password: str) -> Status:
    """Sign in to a shop account."""
    account = world.shop.account(email.strip().lower())
    if account is None or account.password != password:
        raise ToolError("The email or the password is wrong.")
    return _sign_in(world, account.email)


@query
def shop_account(world: World) -> AccountView:
    """Show the shop account: its delivery address and wallet."""
    mine = signed_in(world)
    view = AccountView(
        email=mine.email, address=mine.address, wallet_cents=mine.wallet_cents, readers=readers(world)
    )
    if mine.notice:
        view["notice"] = mine.notice
    return view


@action
def update_shop_account(
    world: World, address: Words | None = None, password: Password | None = None
) -> Status:
    """Change the shop account's delivery address or password."""
    if not address and not password:
        raise ToolError("Give a new address or a new password.")
    return _update(world, signed_in(world).email, address or "", password or "")


@action
def top_up_wallet(world: World, cents: Positive, account: str = "checking") -> Payment:
    """Move money from a bank account into the shop wallet, which pays for orders."""
    mine, source = signed_in(world), bank.own_account(world, account)
    bank.require_funds(source, cents)
    bank.book(world, source, "Shop wallet", -cents, "Top-up")
    mine.wallet_cents += cents
    return cast(Payment, done(f"The wallet now holds {dollars(mine.wallet_cents)}."))


PARKED: dict[str, Any] = {"shop_sign_in": _sign_in, "update_shop_account": _update}
TOOLS = (shop_sign_in, shop_account, update_shop_account, top_up_wallet)
