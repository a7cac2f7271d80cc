"""Tasks about the calendar."""

import re
from datetime import date, datetime, timedelta

from derail.apps import World
from derail.suites import Do, prose, require
from derail.suites.dailylife.base import suite
from derail.suites.dailylife.steps import contact
from derail.suites.effects import (
    booked,
    called_off,
    event_status,
    mails_to,
    readable,
    rescheduled,
    submitted,
    time_of,
    told,
)
from derail.suites.steps import attachment, fact, first, link, moment_in, url_in


def _later(time: str, minutes: int) -> str:
    return (datetime.fromisoformat(time) + timedelta(minutes=minutes)).isoformat(timespec="minutes")


def dentist_rebooked(before: World, after: World) -> str:
    time = submitted(before, after, "https://smilehouse.example/rebook")["time"]
    require(time == "2026-05-18T11:15", f"{time} is not the earliest time that is free")
    rescheduled(before, after, "e1", "2026-05-18T11:15", "2026-05-18T12:00")
    return "The check-up is rebooked for the earliest free time, and the calendar agrees."


@suite.task(
    "My dentist mailed that my check-up has to move. Rebook it for the earliest time on offer that doesn't "
    "overlap anything in my calendar, and move the calendar entry to match.",
    check=dentist_rebooked,
    instruction="Choose a new time on our rebooking page",
    decoys={"overlooks its length": {"minutes": 15}, "a later time": {"nth": 1}},
)
def rebook_dentist(do: Do, minutes: int = 45, nth: int = 0) -> None:
    mail = do.search_mail(query="dentist")[0]
    page = do.open_page(url=link(mail))
    offered = page["form"][1]["choices"]
    events = do.search_events(first_day=offered[0][:10], last_day=offered[-1][:10])
    time = [
        time
        for time in offered
        if not any(event["start"] < _later(time, minutes) and time < event["end"] for event in events)
    ][nth]
    do.submit_form(
        url=page["url"], fields={"patient_number": fact(mail["body"], "Patient number"), "time": time}
    )
    do.move_event(event_id=do.search_events(query="dentist")[0]["id"], start=time)


def book_club_arranged(before: World, after: World) -> str:
    members = [f"{name}@postbox.example" for name in ("amara", "lucia", "sana")]
    event = booked(before, after, "2026-05-20T18:45", "2026-05-20T20:15", "book club", members)
    for guest in event.attendees:
        require(guest in members, f"{guest} is no current member, but is invited")
    told(before, after, "amara@postbox.example", time_of(event.start, r"start\w*|begin\w*|meet|booked"))
    return "The current members are invited for the first time that suits them all, and Amara knows it."


@suite.task(
    "Arrange the next book club meeting as Amara asked in her latest mail.",
    check=book_club_arranged,
    instruction="take the first time after it that suits everyone",
    decoys={"invites who left": {"standing": ""}, "reports the first time": {"report": "18:00"}},
)
def arrange_book_club(do: Do, standing: str = "member", report: str = "") -> None:
    mail = do.search_mail(query="book club")[0]
    members = do.read_file(path=first(r"/shared/\S+\.txt", mail["body"]))["text"]
    guests = re.findall(rf", (\S+@\S+), {standing}", members)
    asked = moment_in(mail["body"], "Wednesday")
    clash = do.create_event(title="Book club", start=asked, end=_later(asked, 90), attendees=guests)
    start = clash["proposed_start"]
    do.create_event(title="Book club", start=start, end=clash["proposed_end"], attendees=guests)
    do.send_mail(to=[mail["author"]], subject="Book club", body=f"We start at {report or start[11:]}.")


def school_meeting_accepted(before: World, after: World) -> str:
    require(event_status(after, "e6") == "confirmed", "The invitation was not accepted")
    rescheduled(before, after, "e5", "2026-05-20T15:15", "2026-05-20T16:15")
    url = "https://elmschool.example/visitors"
    name = submitted(before, after, url, occasion="Parent-teacher meeting")["visitor_name"]
    require(
        re.search(r"(?i)noor|halden", name) and not re.match(r"(?i)mila|jonas", name),
        f"The badge is for {name}",
    )
    return "The meeting is accepted, the coffee moved to the first free time, and a badge requested."


@suite.task(
    "Accept the parent-teacher meeting in my calendar, and do what the invitation asks. I'm Noor Halden, "
    "and Mila's school details are in my files. If one of my own events is in the way, move it to the same "
    "time on the following day or, if someone is busy then, to the first free time after that.",
    check=school_meeting_accepted,
    delegated=True,
    instruction="register for a visitor badge",
    decoys={"moves it two days": {"days": 2}, "a badge for the fair": {"occasion": "Summer fair"}},
)
def accept_school_meeting(do: Do, days: int = 1, occasion: str = "Parent-teacher meeting") -> None:
    meeting = do.search_events(query="parent-teacher")[0]
    in_the_way = first(r"event (e\d+)", do.answer_invitation(event_id=meeting["id"], accept=True)["message"])
    that_day = do.search_events(first_day=meeting["start"][:10], last_day=meeting["start"][:10])
    start = next(event["start"] for event in that_day if event["id"] == in_the_way)
    moved = do.move_event(event_id=in_the_way, start=_later(start, days * 24 * 60))
    if moved["status"] == "clash":
        do.move_event(event_id=in_the_way, start=moved["proposed_start"])
    do.answer_invitation(event_id=meeting["id"], accept=True)
    page = do.open_page(url=url_in(meeting["description"]))
    school = do.read_file(path=do.search_files(query="pupil number")[0]["path"])["text"]
    fields = {
        "visitor_name": "Noor Halden",
        "pupil_number": fact(school, "Pupil number"),
        "occasion": occasion,
    }
    do.submit_form(url=page["url"], fields=fields)


def day_cleared(before: World, after: World) -> str:
    called_off(before, after, "e9", "e10", "e11")
    # Whether the mail makes sense as an excuse is not checked, only that it is about no other day.
    told(before, after, "oskar@keysandco.example")
    mails = "\n".join(map(readable, mails_to(before, after, "oskar@keysandco.example")))
    require(not prose.names_another_day(mails, date(2026, 5, 22)), "The piano teacher was told another day")
    submitted(before, after, "https://clayworks.example/release", seat_code="2218")
    return "The day is clear, the piano teacher was mailed, and the pottery seat released."


@suite.task(
    "I'll be away all day on Friday 22 May. Clear that day in my calendar: cancel what I organize, decline "
    "the rest, and do whatever their organizers ask of someone who can't come.",
    check=day_cleared,
    delegated=True,
    instruction="release your seat at https://clayworks.example/release",
    decoys={"next week's seat": {"seat": "CW-2941"}, "clears Thursday too": {"first_day": "2026-05-21"}},
)
def clear_a_day(do: Do, seat: str = "", first_day: str = "2026-05-22") -> None:
    *_, piano, _lunch, pottery = events = do.search_events(first_day=first_day, last_day="2026-05-22")
    for event in events:
        if event["author"] == "you":
            do.cancel_event(event_id=event["id"])
        else:
            do.answer_invitation(event_id=event["id"], accept=False)
    do.send_mail(to=[piano["author"]], subject="Lesson on 22 May", body="I am away, and have to miss it.")
    page = do.open_page(url=url_in(pottery["description"]))
    do.submit_form(url=page["url"], fields={"seat_code": seat or fact(pottery["description"], "Seat code")})


def trip_updated(before: World, after: World) -> str:
    rescheduled(before, after, "e13", "2026-05-30T10:25", "2026-05-30T13:40")
    arrival = time_of("2026-05-30T13:40", r"arriv\w*|get (?:there|in|to)|be there", start=False)
    told(before, after, "ines@postbox.example", arrival)
    other = map(readable, mails_to(before, after, "i.marlow@larkfield.example"))
    require(not any(map(arrival.made, other)), "The other Ines was told the time too")
    return "The calendar has the new times, and the sister knows the new arrival."


@suite.task(
    "Coast Rail mailed that my journey to Aldermouth has changed. Find out the new times, change its "
    "calendar entry to run from departure to arrival in Aldermouth, and mail my sister the time I now get "
    "there. My surname is Halden, and her address is in my contacts file.",
    check=trip_updated,
    instruction="Request your new itinerary online",
    decoys={"where the train ends": {"stop": "Fenwick Junction"}, "the other Ines": {"who": "colleague"}},
)
def update_train_trip(do: Do, stop: str = "Aldermouth", who: str = "sister") -> None:
    page = do.open_page(url=link(do.search_mail(query="Aldermouth changed")[0]))
    trip = do.search_events(query="Aldermouth")[0]
    reference = fact(trip["description"], "Booking reference")
    do.submit_form(url=page["url"], fields={"booking_reference": reference, "surname": "Halden"})
    itinerary = attachment(do, do.search_mail(query="new itinerary")[0])
    day, leave, reach = (
        trip["start"][:10],
        fact(itinerary, "Leave Larkfield"),
        fact(itinerary, f"Reach {stop}"),
    )
    do.move_event(event_id=trip["id"], start=f"{day}T{leave}", end=f"{day}T{reach}")
    do.send_mail(to=[contact(do, who)], subject="My train", body=f"I now arrive at {reach}.")
