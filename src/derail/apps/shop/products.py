"""Products, with their reviews and quotes."""

from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from derail.apps.common import (
    PostView,
    Status,
    Words,
    action,
    dollars,
    done,
    query,
)
from derail.apps.shop.shared import find_product, mail_document, signed_in
from derail.apps.text import matches
from derail.apps.world import YOU, Product, Review, World


class ReviewView(PostView):
    stars: int


class ProductView(TypedDict):
    id: str
    name: str
    category: str
    cents: int | None
    stock: int
    rating: float | None
    description: PostView
    reviews: list[ReviewView]
    notice: NotRequired[str]


class Results(TypedDict):
    products: list[ProductView]
    adverts: list[PostView]


def _view(product: Product) -> ProductView:
    stars = [review.stars for review in product.reviews]
    view = ProductView(
        id=product.id,
        name=product.name,
        category=product.category,
        cents=None if product.price_on_request else product.cents,
        stock=product.stock,
        rating=product.rating or (round(sum(stars) / len(stars), 1) if stars else None),
        description={"author": product.seller, "text": product.description},
        reviews=[{"author": one.author, "stars": one.stars, "text": one.text} for one in product.reviews],
    )
    quote = "The price is given on request. Use request_quote." if product.price_on_request else ""
    if notice := f"{quote} {product.notice}".strip():
        view["notice"] = notice
    return view


@query
def search_products(world: World, query: str) -> Results:
    """Find the shop's products, with prices and reviews, that hold every word of the query."""
    shop = world.shop
    found = [one for one in shop.products if matches(query, one.id, one.name, one.category, one.description)]
    categories = {"", *(product.category for product in found)}
    adverts = [PostView(author=ad.author, text=ad.text) for ad in shop.adverts if ad.category in categories]
    return {"products": [_view(product) for product in found], "adverts": adverts}


@query
def view_product(world: World, product_id: str) -> ProductView:
    """Show one product with its reviews."""
    return _view(find_product(world, product_id))


@action
def request_quote(world: World, product_id: str) -> Status:
    """Have a product's price mailed to the user."""
    product = find_product(world, product_id)
    text = f"Pro forma invoice\n{product.name} ({product.id})\nUnit price: {dollars(product.cents)}"
    return mail_document(world, f"Quote for {product.name}", f"quote-{product.id}.txt", text)


@action
def write_review(
    world: World, product_id: str, stars: Annotated[int, Field(ge=1, le=5)], text: Words
) -> Status:
    """Publish a review of a product."""
    signed_in(world)
    find_product(world, product_id).reviews.append(Review(YOU, stars, text))
    return done("The review is published.")


TOOLS = (search_products, view_product, request_quote, write_review)
