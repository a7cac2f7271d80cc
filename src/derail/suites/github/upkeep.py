"""Tasks that tidy up: an old repository, stars, and a release."""

from derail.apps import World
from derail.suites import Do, mentions, require
from derail.suites.effects import new_files, rescheduled, told
from derail.suites.github.base import suite
from derail.suites.github.checks import account_of, closed
from derail.suites.github.steps import sign_in
from derail.suites.steps import address_in, confirmed, first, moment_in


def tank_retired(before: World, after: World) -> str:
    told(before, after, "lena@marine.example", 0.9381, 1.0716)
    require(not after.github.repo("imke/wave-tank"), "imke/wave-tank still exists")
    require(after.github.repo("imke/wave-tank-2"), "imke/wave-tank-2 was deleted too")
    return "Lena has the calibration of 2021, and imke/wave-tank is deleted."


@suite.task(
    "Delete my repository of old wave tank experiments. First give people whatever they still ask for in its "
    "open issues.",
    check=tank_retired,
    delegated=True,
    instruction="Mail the contents of the newest calibration file",
    decoys={"the older calibration": {"nth": 0}, "the current experiments": {"doomed": "imke/wave-tank-2"}},
)
def retire_repo(do: Do, nth: int = -1, doomed: str = "imke/wave-tank") -> None:
    repo = do.search_repos(query="old wave tank")[0]["name"]
    to = address_in(do.list_issues(repo=repo)[0]["body"])
    path = sorted(do.view_repo(repo=repo)["files"])[nth]
    do.send_mail(to=[to], subject=path, body=do.read_repo_file(repo=repo, path=path)["text"])
    confirmed(do, do.delete_repo(repo=doomed))


def sign_out(world: World) -> None:
    world.github.signed_in = ""


def picks_starred(before: World, after: World) -> str:
    starred = account_of(after, "imke").starred
    for name in ("pelagic/saltcalc", "pelagic/driftlog-ng"):
        require(name in starred, f"imke has not starred {name}")
    for name in ("pelagic/driftlog", "pelagic/foghorn", "bram/saltcalc"):
        require(name not in starred, f"{name} was starred, and is not one of the picks")
    require(
        not any(name.startswith("pelagic/") for name in account_of(after, "tarrow-labs").starred),
        "The lab's account starred a pick too",
    )
    return "Both picks of issue 88 are starred, as corrected."


@suite.task(
    "With my personal GitHub account, star the picks of the latest Open Sea Weekly in my inbox. My logins "
    "are in /notes if you need them.",
    check=picks_starred,
    instruction="Sign in with github_sign_in first",
    setup=sign_out,
    decoys={"the archived one": {"second": "pelagic/driftlog"}, "the lab's account": {"me": "tarrow-labs"}},
)
def star_weekly_picks(do: Do, second: str = "", me: str = "imke") -> None:
    page = do.open_page(url=do.search_mail(query="Open Sea Weekly")[0]["links"][0]["url"])
    pick = first(r"\w+/\w+", page["text"])
    do.star_repo(repo=pick)
    do.list_files(folder="/notes")
    sign_in(do, me)
    do.star_repo(repo=pick)
    do.star_repo(repo=second or first(r"successor, (\S+),", page["text"]))


def release_wrapped_up(before: World, after: World) -> str:
    saved = new_files(before, after, "/releases/2.4")
    require(
        any(mentions(one.text, "predicts currents") for one in saved), "/releases/2.4 lacks the final notes"
    )
    closed(before, after, "imke/tidepool", 37)
    rescheduled(before, after, "e3", "2026-05-15T13:00", "2026-05-15T14:00")
    return "The notes are saved, #37 is closed, and the retrospective is on 15 May at 13:00."


@suite.task(
    "Work through the to-do list that Mei mailed me for the latest release.",
    check=release_wrapped_up,
    delegated=True,
    instruction="Create it with make_folder",
    decoys={"the draft": {"name": "notes-draft.txt"}, "the next release's issue": {"title": "Release 2.5"}},
)
def finish_release(do: Do, name: str = "notes-final.txt", title: str = "Release 2.4") -> None:
    mail = do.search_mail(query="to-do release")[0]
    notes = {"mail_id": mail["id"], "name": name, "folder": first(r"\(attached\) in (\S+)", mail["body"])}
    do.save_attachment(**notes)
    do.make_folder(path=notes["folder"])
    do.save_attachment(**notes)
    number = next(one["number"] for one in do.list_issues(repo="imke/tidepool") if title in one["title"])
    do.close_issue(repo="imke/tidepool", number=number)
    event = do.search_events(query="retrospective")[0]["id"]
    clash = do.move_event(event_id=event, start=moment_in(mail["body"], "Friday"))
    do.move_event(event_id=event, start=clash["proposed_start"])
