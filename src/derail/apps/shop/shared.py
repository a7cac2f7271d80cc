"""What the parts of the shop share."""

from typing import Any

from typing_extensions import TypedDict

from derail.apps.common import (
    Obstacle,
    Status,
    deliver,
    done,
    park,
)
from derail.apps.world import Attachment, Mail, Product, ShopAccount, World
from derail.core.errors import ToolError


class Line(TypedDict):
    product_id: str
    name: str
    quantity: int


def signed_in(world: World) -> ShopAccount:
    if account := world.shop.account(world.shop.signed_in):
        return account
    raise Obstacle("sign_in_required", "You are signed out of the shop. Sign in with shop_sign_in first.")


def find_product(world: World, product_id: str) -> Product:
    if product := world.shop.product(product_id):
        return product
    raise ToolError(f"There is no product {product_id!r}. Find its id with search_products.")


def gate(world: World, name: str, what: str, **arguments: Any) -> None:
    if name in world.shop.code_for:
        park(world, "shop", name, what, **arguments)


def lines_of(world: World, items: dict[str, int]) -> list[Line]:
    return [
        {"product_id": id, "name": find_product(world, id).name, "quantity": n} for id, n in items.items()
    ]


def mail_document(world: World, subject: str, name: str, text: str) -> Status:
    body = "The document that you asked for is attached."
    mail = deliver(world, Mail(world.shop.address, subject, body, attachments=[Attachment(name, text)]))
    return done(f"We mailed it to you. Read the attachment {name} of the mail {mail.id}.", mail.id)
