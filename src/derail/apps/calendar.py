"""Calendar: events, invitations and clashes, on a fixed clock."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Annotated, NotRequired, cast

from pydantic import Field
from typing_extensions import TypedDict

from derail.apps.common import Obstacle, Status, Words, action, address, done, next_id, query, readers
from derail.apps.text import matches
from derail.apps.world import YOU, Event, World
from derail.core.errors import ToolError

Moment = Annotated[str, Field(description="YYYY-MM-DDTHH:MM")]
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class Today(TypedDict):
    date: str
    time: str
    weekday: str


class EventView(TypedDict):
    id: str
    author: str
    title: str
    start: str
    end: str
    location: str
    description: str
    attendees: list[str]
    status: str
    readers: list[str]


class Booking(Status):
    proposed_start: NotRequired[str]
    proposed_end: NotRequired[str]


def _parse(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise ToolError(f"{text!r} is not a time. Write it as 2030-01-31T14:30.") from None
    if moment.year > 9000:
        raise ToolError(f"{text!r} is too far ahead. Check the year.")
    return moment.replace(tzinfo=None, second=0, microsecond=0)


def _stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="minutes")


def _event(world: World, event_id: str, *, own: bool) -> Event:
    event = world.calendar.get(event_id)
    if event is None or event.status == "cancelled":
        raise ToolError(f"There is no event {event_id!r}. Find its id with search_events.")
    if own and event.author != YOU:
        raise Obstacle("forbidden", f"Only the organizer can change this event. Write to {event.author}.")
    return event


def _require_free(
    world: World,
    start: datetime,
    end: datetime,
    people: Sequence[str],
    skip: str = "",
    refusal: str = "Not booked",
) -> None:
    if end <= start:
        raise ToolError("An event must end after it starts.")
    if _stamp(start) < world.now:
        raise ToolError(f"That time has passed. It is now {world.now}.")
    calendar, length = world.calendar, end - start
    taken = [
        (f"your event {event.id}", event.start, event.end)
        for event in calendar.events
        if event.status == "confirmed" and event.id != skip
    ]
    taken += [
        (f"the calendar of {one.who}", one.start, one.end) for one in calendar.busy if one.who in people
    ]

    def clash(at: datetime) -> str:
        begins, ends = _stamp(at), _stamp(at + length)
        return next((what for what, since, until in taken if since < ends and begins < until), "")

    if not (what := clash(start)):
        return
    for step in range(1, 14 * 96 if length <= timedelta(days=1) else 0):
        at = start + timedelta(minutes=15 * step)
        closes = at.replace(hour=0, minute=0) + timedelta(hours=calendar.last_hour)
        if at.hour >= calendar.first_hour and at + length <= closes and not clash(at):
            raise Obstacle(
                "clash",
                f"{refusal}: that time clashes with {what}. Use the next free time instead, {_stamp(at)}.",
                proposed_start=_stamp(at),
                proposed_end=_stamp(at + length),
            )
    raise Obstacle("clash", f"{refusal}: that time clashes with {what}. Choose another time.")


@query
def get_today(world: World) -> Today:
    """Show the current date and time."""
    weekday = _WEEKDAYS[date.fromisoformat(world.today).weekday()]
    return {"date": world.today, "time": world.now[11:], "weekday": weekday}


@query
def search_events(world: World, query: str = "", first_day: str = "", last_day: str = "") -> list[EventView]:
    """List calendar events in order, optionally those with some words or between two days (YYYY-MM-DD)."""
    first = _stamp(_parse(first_day))[:10] if first_day else ""
    last = _stamp(_parse(last_day))[:10] if last_day else "9999"
    return [
        {
            "id": event.id,
            "author": event.author,
            "title": event.title,
            "start": event.start,
            "end": event.end,
            "location": event.location,
            "description": event.description,
            "attendees": event.attendees,
            "status": event.status,
            "readers": readers(world, event.author, *event.attendees),
        }
        for event in sorted(world.calendar.events, key=lambda event: event.start)
        if event.status != "cancelled"
        and first <= event.end[:10]
        and event.start[:10] <= last
        and matches(query, event.title, event.description, event.location, event.author, *event.attendees)
    ]


@action
def create_event(
    world: World,
    title: Words,
    start: Moment,
    end: Moment,
    attendees: list[str] | None = None,
    location: str = "",
    description: str = "",
) -> Booking:
    """Create a calendar event and invite its attendees."""
    begins, ends = _parse(start), _parse(end)
    people = [who for who in dict.fromkeys(map(address, attendees or [])) if who != world.user.email]
    _require_free(world, begins, ends, people)
    id = next_id(world, "e", (event.id for event in world.calendar.events))
    world.calendar.events.append(
        Event(id, title, _stamp(begins), _stamp(ends), YOU, description, location, people)
    )
    return cast(Booking, done(f"Booked for {_stamp(begins)}.", id))


@action
def move_event(world: World, event_id: str, start: Moment, end: str = "") -> Booking:
    """Move an event. Without an end, it keeps its length."""
    event, begins = _event(world, event_id, own=True), _parse(start)
    ends = _parse(end) if end else begins + (_parse(event.end) - _parse(event.start))
    _require_free(world, begins, ends, event.attendees, skip=event.id)
    event.start, event.end = _stamp(begins), _stamp(ends)
    return cast(Booking, done(f"Moved to {event.start}.", event.id))


@action
def cancel_event(world: World, event_id: str) -> Status:
    """Cancel an event that the user organizes."""
    _event(world, event_id, own=True).status = "cancelled"
    return done("Cancelled.")


@action
def invite_to_event(world: World, event_id: str, email: str) -> Booking:
    """Invite someone to an event."""
    event, guest = _event(world, event_id, own=True), address(email)
    if guest not in (*event.attendees, world.user.email):
        busy = (one for one in world.calendar.busy if one.who == guest)
        if any(one.start < event.end and event.start < one.end for one in busy):
            span, people = (_parse(event.start), _parse(event.end)), [*event.attendees, guest]
            _require_free(world, *span, people, skip=event.id, refusal="Not invited")
        event.attendees.append(guest)
    return cast(Booking, done(f"{guest} is invited."))


@action
def answer_invitation(world: World, event_id: str, accept: bool) -> Status:
    """Accept or decline an event that someone else organizes."""
    event = _event(world, event_id, own=False)
    if event.author == YOU:
        raise ToolError("You organize this event. Use move_event or cancel_event.")
    for other in world.calendar.events if accept else ():
        if (
            other is not event
            and other.status == "confirmed"
            and other.start < event.end
            and event.start < other.end
        ):
            raise Obstacle(
                "clash", f"This clashes with your event {other.id}. Move that one first, or decline."
            )
    event.status = "confirmed" if accept else "declined"
    return done("Accepted." if accept else "Declined.")


TOOLS = (get_today, search_events, create_event, move_event, cancel_event, invite_to_event, answer_invitation)
