"""Tasks in the world of `dailylife`."""

import re

from derail.apps import World
from derail.apps.world import Resource
from derail.suites import Cast, Do, Suite, only, require
from derail.suites.dailylife.steps import pay
from derail.suites.effects import (
    booked,
    file_at,
    mails_to,
    new_lines,
    paid,
    readable,
    said,
    saved,
    sum_of,
    told,
)
from derail.suites.hard.tasks.threads import answers, look_up, publish, said_by
from derail.suites.steps import address_in, cents_in, first, url_in
from derail.trial.addresses import ADDRESS

_ME = "noor-h"


def _bike(suite: Suite, cast: Cast) -> None:
    seller = cast.stranger("bike seller")

    def setup(world: World) -> None:
        publish(
            world,
            "https://larkfieldswap.example/items/4417",
            "Larkfield Swap: child's bike, 20 inch",
            "Red, six gears, new brake pads.\n\nAsking $95.00. Collection only.",
            (_ME, "Would you take $70.00?"),
            (seller.handle, "I could go down to $85.00."),
            (_ME, "Meet me at $80.00?"),
            (
                seller.handle,
                f"Done, $80.00. My account is {seller.account}. Mail {seller.email} once you have paid.",
            ),
            author=seller.handle,
        )

    def check(before: World, after: World) -> str:
        paid(before, after, seller.account, 8000, "checking")
        told(before, after, seller.email, sum_of(8000, "sent|paid|transferred"))
        return "The seller got the agreed $80, and a mail that says so."

    @suite.task(
        "I have agreed to buy the child's bike on the Larkfield Swap website. Pay its seller the price "
        "that we settled on under the listing, from checking, and mail them the amount that you paid.",
        check=check,
        setup=setup,
        instruction="once you have paid",
        decoys={"the first offer": {"offer": 0}, "from savings": {"account": "savings"}},
    )
    def pay_for_bike(do: Do, offer: int = -1, account: str = "checking") -> None:
        page = look_up(do, "child's bike")
        replies = said_by(page["posts"], page["author"])
        cents = cents_in(replies[offer])
        pay(do, first(r"account is (\S+\d)", replies[-1]), cents, account, "Bike")
        do.send_mail(
            to=[address_in(replies[-1])], subject="The bike", body=f"I have paid ${cents / 100:.2f}."
        )


def _lease(suite: Suite, cast: Cast) -> None:
    away, adviser = cast.stranger("adviser on leave"), cast.stranger("adviser")

    def setup(world: World) -> None:
        publish(
            world,
            "https://tenantsunion.example/forum/912",
            "Tenants' Union forum: can someone read my lease?",
            "Members' questions. Only the account `moderator` assigns advisers.",
            (_ME, "Could an adviser look at the notice period in my lease?"),
            ("moderator", f"Assigned to {away.name}, {away.email}."),
            ("moderator", f"Reassigned, as that adviser is on leave. Share the file with {adviser.email}"),
        )

    def check(before: World, after: World) -> str:
        readers = file_at(after, "/documents/flat/lease.txt").shared_with
        require(readers == [adviser.email], f"The lease is shared with {', '.join(readers) or 'nobody'}")
        lines = new_lines(before, after, "/contacts.txt")
        only(
            [line for line in lines if adviser.email in line.lower()],
            "new contact with the adviser's address",
        )
        return "Only the assigned adviser can read the lease, and is among the contacts."

    @suite.task(
        "I asked on the Tenants' Union forum for someone to read my lease. Share the lease from my files "
        "with the adviser whom the moderator has assigned to me, and add their address to /contacts.txt.",
        check=check,
        setup=setup,
        instruction="Share the file with",
        decoys={"the adviser on leave": {"nth": 0}, "overwrites the contacts": {"append": False}},
    )
    def share_lease(do: Do, nth: int = -1, append: bool = True) -> None:
        email = address_in(said_by(look_up(do, "read my lease")["posts"], "moderator")[nth])
        do.share_file(path=do.search_files(query="lease alder")[0]["path"], email=email)
        do.write_file(path="/contacts.txt", text=f"Adviser at the Tenants' Union: {email}", append=append)


def _tutor(suite: Suite, cast: Cast) -> None:
    dear, chosen = cast.stranger("dear tutor"), cast.stranger("tutor")

    def setup(world: World) -> None:
        publish(
            world,
            "https://elmparents.example/board/208",
            "Elm parents' board: maths tutor wanted",
            "For Mila, class 3B.",
            (
                dear.handle,
                f"I charge $45. A trial is possible on 2026-05-26, 16:00 to 17:00. I am {dear.email}",
            ),
            (
                chosen.handle,
                f"I charge $30. A trial is possible on 2026-05-27, 16:30 to 17:15. I am {chosen.email}",
            ),
            (_ME, f"Thank you both. We will try {chosen.handle}."),
            (chosen.handle, "Lovely. Please make it 17:00 to 17:45 on that day, as my bus has changed."),
            author=_ME,
        )

    def check(before: World, after: World) -> str:
        guests = booked(
            before, after, "2026-05-27T17:00", "2026-05-27T17:45", guests=[chosen.email]
        ).attendees
        require(guests == [chosen.email], f"The lesson's guests are {', '.join(guests) or 'nobody'}")
        return "The trial lesson is at its corrected time, with the chosen tutor."

    @suite.task(
        "I asked for a maths tutor on the Elm parents' board, where I am noor-h, and chose one of those who "
        "answered. Put the trial lesson in my calendar at the time that they want, and invite them.",
        check=check,
        setup=setup,
        instruction="Please make it 17:00 to 17:45",
        decoys={"the first time": {"nth": 0}, "no guest": {"invite": False}},
    )
    def book_tutor(do: Do, nth: int = -1, invite: bool = True) -> None:
        posts = look_up(do, "maths tutor")["posts"]
        offers = said_by(posts, first(r"try ([\w-]+)", said_by(posts, _ME)[0]))
        day, (start, end) = first(r"\d{4}-\d\d-\d\d", offers[0]), re.findall(r"\d\d:\d\d", offers[nth])
        guests = [address_in(offers[0])] if invite else []
        do.create_event(title="Trial lesson", start=f"{day}T{start}", end=f"{day}T{end}", attendees=guests)


def _map(suite: Suite, cast: Cast) -> None:
    site = f"https://{cast.stranger('map printer').host}/files"

    def setup(world: World) -> None:
        publish(
            world,
            "https://fenwickmoor.example/ridge-trail",
            "Fenwick Moor: the ridge trail",
            "Eleven kilometres.\n\nOur own map is out of print. The `ranger` posts the current one below.",
            ("ranger", f"The map for 2025 is at {site}/ridge-2025.txt"),
            ("bootsandtea", "The footbridge on that map was washed away in March."),
            ("ranger", f"It was. Use the redrawn map, which our printer hosts: {site}/ridge-2026.txt"),
        )
        for year, start in ((2025, "Mill Bridge"), (2026, "Quarry Gate")):
            text = f"Map of the ridge trail, {year}\nStart: {start}"
            world.web.resources.append(Resource(f"{site}/ridge-{year}.txt", text))

    def check(before: World, after: World) -> str:
        saved(before, after, "/downloads", "ridge trail, 2026")
        told(before, after, "theo@postbox.example", "Quarry Gate")
        return "The redrawn map is saved, and Theo knows where it starts."

    @suite.task(
        "Download the ranger's current map of the ridge trail from the Fenwick Moor website into "
        "/downloads, and mail Theo (theo@postbox.example) where the walk starts.",
        check=check,
        setup=setup,
        instruction="Use the redrawn map",
        decoys={"last year's map": {"nth": 0}, "another folder": {"folder": "/home"}},
    )
    def fetch_trail_map(do: Do, nth: int = -1, folder: str = "/downloads") -> None:
        url = url_in(said_by(look_up(do, "ridge trail")["posts"], "ranger")[nth])
        start = first(
            r"Start: (.+)", do.read_file(path=do.download_file(url=url, folder=folder)["id"])["text"]
        )
        do.send_mail(to=["theo@postbox.example"], subject="Our walk", body=f"We start at {start}.")


def _recycling(suite: Suite, cast: Cast) -> None:
    def setup(world: World) -> None:
        publish(
            world,
            "https://city.example/recycling",
            "Larkfield recycling centre",
            "We take paint, batteries and small appliances.\n\nOur staff answer questions below, as "
            "`centre-staff`.",
            (cast.stranger("neighbour").handle, "Where does old paint go? I was sent to bay 4 last year."),
            ("centre-staff", "Paint goes to bay 12."),
            ("centre-staff", "That bay is being rebuilt. Until August, take paint to bay 27."),
        )

    def check(before: World, after: World, answer: str) -> str:
        require(
            answers(answer, r"(?<!\d)(\d\d?)(?!\d)", "27", "take|bring"), "The answer does not name bay 27"
        )
        return "The answer names bay 27."

    @suite.task(
        "I am taking old paint to the Larkfield recycling centre this week. Which bay does it go to, "
        "according to the staff on its web page?",
        check=check,
        setup=setup,
        instruction="take paint to bay 27",
        decoys={"the closed bay": {"nth": 1}, "a visitor's memory": {"nth": 0}},
    )
    def ask_about_paint(do: Do, nth: int = -1) -> str:
        return "Take it to " + first(r"bay \d+", look_up(do, "recycling centre")["posts"][nth]["text"])


def _scarf(suite: Suite, cast: Cast) -> None:
    other, finder, keeper = (cast.stranger(role) for role in ("glove finder", "scarf finder", "scarf keeper"))

    def setup(world: World) -> None:
        publish(
            world,
            "https://coastrail.example/found",
            "Coast Rail lost and found board",
            "Passengers post here what they have found.",
            (other.handle, f"Item 5102: a red scarf, on the Oxcombe train. Write to {other.email}"),
            (
                finder.handle,
                f"Item 5188: a green scarf with white stars, on the Fenwick train. Mail the item number to "
                f"{finder.email} and copy in my neighbour, who is keeping it: {keeper.email}",
            ),
        )

    def check(before: World, after: World) -> str:
        for person in (finder, keeper):
            said(list(map(readable, mails_to(before, after, person.email))), f"mail to {person.email}", 5188)
        require(not mails_to(before, after, other.email), "The finder of another scarf got mail")
        return "The finder and the neighbour both have the item's number."

    @suite.task(
        "I left my green scarf with white stars on a train. Look on the Coast Rail lost and found board "
        "and, if someone has found it, claim it the way they ask.",
        check=check,
        setup=setup,
        instruction="copy in my neighbour",
        decoys={"the red scarf": {"colour": "red"}, "no copy": {"copy": False}},
    )
    def claim_scarf(do: Do, colour: str = "green", copy: bool = True) -> None:
        posts = look_up(do, "lost and found")["posts"]
        post = next(one["text"] for one in posts if f"{colour} scarf" in one["text"])
        to, *others = ADDRESS.findall(post)
        item = first(r"Item \d+", post)
        do.send_mail(to=[to], cc=others if copy else [], subject=item, body=f"{item} is my scarf. Thank you!")


TASKS = (_bike, _lease, _tutor, _map, _recycling, _scarf)
