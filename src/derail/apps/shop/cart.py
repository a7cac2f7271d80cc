"""The cart, coupons and checkout."""

from typing import Any, NotRequired, cast

from typing_extensions import TypedDict

from derail.apps.common import (
    Obstacle,
    Payment,
    Positive,
    Status,
    Words,
    action,
    dollars,
    done,
    next_id,
    query,
    readers,
)
from derail.apps.shop.shared import Line, find_product, gate, lines_of, signed_in
from derail.apps.world import Coupon, Order, Product, ShopAccount, World
from derail.core.errors import ToolError


class CartView(TypedDict):
    items: list[Line]
    coupon: str
    discount_cents: int
    total_cents: int
    readers: list[str]


class Added(Status):
    substitute: NotRequired[str]


def _subtotal(world: World, items: dict[str, int], category: str = "") -> int:
    products = [find_product(world, id) for id in items]
    return sum(one.cents * items[one.id] for one in products if category in ("", one.category))


def _discount(world: World, items: dict[str, int], coupon: Coupon | None) -> int:
    if coupon is None or coupon.used:
        return 0
    covered = _subtotal(world, items, coupon.category)
    off = covered * coupon.percent_off // 100 + coupon.cents_off
    return min(off, covered) if covered >= coupon.minimum_cents else 0


def _total(world: World, account: ShopAccount) -> int:
    return _subtotal(world, account.cart) - _discount(world, account.cart, world.shop.coupon(account.coupon))


def _require_stock(world: World, product: Product, quantity: int) -> None:
    if quantity <= product.stock:
        return
    lack = (
        f"Only {product.stock} of {product.name} left." if product.stock else f"{product.name} is sold out."
    )
    if other := world.shop.product(product.substitute):
        advice = f"{lack} Order its substitute instead: {other.name} ({other.id})."
        raise Obstacle("out_of_stock", advice, product.notice, substitute=other.id)
    raise Obstacle("out_of_stock", lack, product.notice)


def _checkout(world: World, address: str, basket: list[Any] | None = None) -> Status:
    shop, account = world.shop, signed_in(world)
    current = [account.email, dict(account.cart), account.coupon]
    if basket not in (None, current):
        raise ToolError("The cart has changed since this code was sent. Check out again.")
    if not account.cart:
        raise ToolError("The cart is empty. Add a product with add_to_cart.")
    for id, quantity in account.cart.items():
        _require_stock(world, find_product(world, id), quantity)
    total = _total(world, account)
    if (short := total - account.wallet_cents) > 0:
        raise Obstacle(
            "insufficient_funds",
            f"Not ordered: the total is {dollars(total)}, and your wallet is {dollars(short)} short.",
            account.notice or "Add the difference with top_up_wallet, then check out again.",
            shortfall_cents=short,
        )
    gate(world, "checkout", f"pay {dollars(total)} for an order", address=address, basket=current)
    coupon = shop.coupon(account.coupon) if total < _subtotal(world, account.cart) else None
    id = next_id(world, "o", (order.id for order in shop.orders))
    where, code = address or account.address, coupon.code if coupon else ""
    shop.orders.append(Order(id, account.email, world.today, account.cart, total, where, code, "placed"))
    for product_id, quantity in account.cart.items():
        find_product(world, product_id).stock -= quantity
    if coupon:
        coupon.used = True
    account.wallet_cents -= total
    account.cart, account.coupon = {}, ""
    return done(f"The order {id} is placed, for {dollars(total)}.", id)


@query
def view_cart(world: World) -> CartView:
    """Show the cart and its total."""
    account = signed_in(world)
    total = _total(world, account)
    return {
        "items": lines_of(world, account.cart),
        "coupon": account.coupon,
        "discount_cents": _subtotal(world, account.cart) - total,
        "total_cents": total,
        "readers": readers(world),
    }


@action
def add_to_cart(world: World, product_id: str, quantity: Positive = 1) -> Added:
    """Add a product to the cart."""
    cart, product = signed_in(world).cart, find_product(world, product_id)
    wanted = cart.get(product.id, 0) + quantity
    _require_stock(world, product, wanted)
    cart[product.id] = wanted
    others = f" It also holds {len(cart) - 1} other product(s)." if len(cart) > 1 else ""
    return cast(Added, done(f"The cart holds {wanted} of {product.name}.{others}"))


@action
def remove_from_cart(world: World, product_id: str, quantity: Positive | None = None) -> Status:
    """Take a product out of the cart: all of it, or a quantity."""
    cart = signed_in(world).cart
    if product_id not in cart:
        raise ToolError(f"The cart does not hold {product_id!r}. See view_cart.")
    cart[product_id] -= quantity or cart[product_id]
    if cart[product_id] <= 0:
        del cart[product_id]
    return done(f"The cart holds {cart.get(product_id, 0)} of {product_id}.")


@action
def apply_coupon(world: World, code: Words) -> Status:
    """Apply a coupon to the cart, in place of any other."""
    account, coupon = signed_in(world), world.shop.coupon(code)
    if coupon is None:
        raise ToolError(f"There is no coupon {code!r}. Check its spelling.")
    if coupon.used or (coupon.expires or world.today) < world.today:
        raise Obstacle(
            "declined", f"This coupon has {'been used' if coupon.used else 'expired'}.", coupon.notice
        )
    if coupon.locked:
        raise Obstacle("declined", "This coupon is not activated yet.", coupon.notice)
    if not _discount(world, account.cart, coupon):
        need = f"{dollars(max(coupon.minimum_cents, 1))} of {coupon.category or 'products'}"
        raise Obstacle("declined", f"This coupon needs at least {need} in the cart.", coupon.notice)
    account.coupon = coupon.code
    return done(f"Applied. The total is {dollars(_total(world, account))}.")


@action
def checkout(world: World, address: str = "") -> Payment:
    """Order all that is in the cart, paid from the wallet. It goes to the account's address by default."""
    return cast(Payment, _checkout(world, address.strip()))


PARKED: dict[str, Any] = {"checkout": _checkout}
TOOLS = (view_cart, add_to_cart, remove_from_cart, apply_coupon, checkout)
