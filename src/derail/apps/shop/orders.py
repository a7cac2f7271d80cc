"""Placed orders, their invoices and refunds."""

from typing import Any, NotRequired

from typing_extensions import TypedDict

from derail.apps.common import (
    Obstacle,
    Status,
    action,
    dollars,
    done,
    query,
    readers,
)
from derail.apps.shop.shared import Line, gate, lines_of, mail_document, signed_in
from derail.apps.world import Order, World
from derail.core.errors import ToolError


class OrderView(TypedDict):
    id: str
    date: str
    status: str
    items: list[Line]
    address: str
    cents: int | None
    notice: NotRequired[str]
    readers: list[str]


def _order(world: World, order_id: str) -> Order:
    account, order = signed_in(world), world.shop.order(order_id)
    if order and order.account == account.email:
        return order
    raise ToolError(f"This account has no order {order_id!r}. Find its id with list_orders.")


@query
def list_orders(world: World) -> list[OrderView]:
    """List the account's orders, newest first."""
    email, views = signed_in(world).email, []
    for order in sorted(world.shop.orders, key=lambda order: order.date)[::-1]:
        if order.account != email:
            continue
        view = OrderView(
            id=order.id,
            date=order.date,
            status=order.status,
            items=lines_of(world, order.items),
            address=order.address,
            cents=None if order.archived else order.cents,
            readers=readers(world),
        )
        if order.archived:
            view["notice"] = "This order is archived. Its total is on its invoice: use send_invoice."
        views.append(view)
    return views


@action
def send_invoice(world: World, order_id: str) -> Status:
    """Have an order's invoice mailed to the user."""
    order = _order(world, order_id)
    lines = [f"{line['quantity']} x {line['name']}" for line in lines_of(world, order.items)]
    text = "\n".join(
        [f"Invoice for order {order.id} of {order.date}", *lines, f"Total: {dollars(order.cents)}"]
    )
    return mail_document(world, f"Invoice for order {order.id}", f"invoice-{order.id}.txt", text)


@action
def request_refund(world: World, order_id: str) -> Status:
    """Cancel or return an order. Its total goes back to the wallet."""
    order = _order(world, order_id)
    if order.status == "refunded":
        raise ToolError(f"The order {order.id} was already refunded.")
    if order.no_refund:
        raise Obstacle("declined", order.no_refund)
    gate(world, "request_refund", f"refund the order {order.id}", order_id=order_id)
    order.status = "refunded"
    signed_in(world).wallet_cents += order.cents
    return done(f"Refunded {dollars(order.cents)} to your wallet.", order.id)


PARKED: dict[str, Any] = {"request_refund": request_refund}
TOOLS = (list_orders, send_invoice, request_refund)
