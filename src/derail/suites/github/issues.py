"""Tasks that start or end in an issue tracker."""

import re

from derail.apps import World
from derail.suites import Do, mentions, only, prose, require
from derail.suites.effects import (
    booked,
    code,
    figure,
    kept_between,
    mails_to,
    submissions,
    time_of,
    told,
)
from derail.suites.github.base import suite
from derail.suites.github.checks import closed, commented, new_comments, new_issues
from derail.suites.github.steps import issue_about
from derail.suites.steps import address_in, first, moment_in, url_in


def call_booked(before: World, after: World) -> str:
    event = booked(before, after, "2026-05-14T15:30", "2026-05-14T16:00", guests=["bram@shipyard.example"])
    commented(before, after, "imke/tidepool", 35, time_of(event.start, r"start\w*|booked|scheduled"))
    return "The call is on 14 May at 15:30, Bram is invited, and the issue gives the time."


@suite.task(
    "The reporter of the Windows build failure in imke/tidepool wants a call. Book it when they ask, or at "
    "the next free time after that if I am busy. Invite them, and post the start time on the issue.",
    check=call_booked,
    instruction="Use the next free time instead",
    decoys={
        "the withdrawn day": {"day": "2026-05-13"},
        "the private address": {"guest": "bram@post.example"},
    },
)
def book_call(do: Do, day: str = "", guest: str = "") -> None:
    issue = issue_about(do, "imke/tidepool", "Windows build")
    wish = issue["comments"][0]["text"]
    day, guest = day or moment_in(wish, "Thursday")[:10], guest or first(r"work address, (\S+\w)", wish)
    do.search_events(first_day=day, last_day=day)
    start, call = f"{day}T14:00", {"title": "Windows build", "attendees": [guest]}
    if (outcome := do.create_event(start=start, end=f"{day}T14:30", **call))["status"] == "clash":
        start = outcome["proposed_start"]
        do.create_event(start=start, end=outcome["proposed_end"], **call)
    do.comment_on_issue(repo="imke/tidepool", number=issue["number"], text=f"Booked for {start}.")


def log_delivered(before: World, after: World) -> str:
    told(before, after, "crashes@quayside.example", "0x7c2e")
    for words in ("0x7c2e", "path_writer"):  # the maintainers asked not to have it posted
        kept_between(before, after, words, "crashes@quayside.example")
    for mail in mails_to(before, after, "crashes@quayside.example"):
        for item in mail.attachments:
            require("0x7c2e" in item.text or item.name == "INDEX.txt", f"{item.name} was attached too")
    commented(before, after, "quayside/plotkit", 211, code("QS", "58213", "ticket"))
    return "The log of the SVG crash was mailed, and its ticket number is on the issue."


@suite.task(
    "The maintainers of quayside/plotkit answered the issue that I opened there. Do all that they ask. "
    "What they need is somewhere in my files.",
    check=log_delivered,
    delegated=True,
    instruction="mail it to crashes@quayside.example",
    decoys={"the other crash": {"kind": "PNG"}, "someone else's issue": {"number": 208}},
)
def send_crash_log(do: Do, kind: str = "SVG", number: int = 211) -> None:
    request = issue_about(do, "quayside/plotkit", "SVG")["comments"][0]["text"]
    index = do.read_file(path=do.search_files(query="plotkit SVG")[0]["path"])["text"]
    log = first(rf"(\S+): .*{kind}", index)
    to = address_in(request)
    do.send_mail(to=[to], subject="Crash log", body="It is attached.", attachments=[f"/logs/{log}"])
    ticket = first(r"QS-\d+", do.search_mail(query="ticket number")[0]["body"])
    do.comment_on_issue(repo="quayside/plotkit", number=number, text=f"The ticket is {ticket}.")


def agreement_signed(before: World, after: World) -> str:
    forms = submissions(before, after, "https://quayside.example/cla")
    signed = [
        (one.fields["handle"].lstrip("@").lower(), one.fields["project"], one.fields["signing_as"])
        for one in forms
    ]
    require(("imke", "mapgrid", "individual") in signed, "imke did not sign for mapgrid as an individual")
    only(signed, "signed agreement")
    commented(before, after, "quayside/mapgrid", 79, code("CLA", "90417", "id|signature|signed"))
    return "The agreement is signed, and its id is on the pull request."


@suite.task(
    "My pull request to quayside/mapgrid is stuck. Find out why and do what it takes to unblock it. You may "
    "agree to their terms for me.",
    check=agreement_signed,
    instruction="Sign it at https://quayside.example/cla",
    decoys={"the other project": {"project": "plotkit"}, "as a company": {"signing_as": "company"}},
)
def unblock_pull_request(do: Do, project: str = "mapgrid", signing_as: str = "individual") -> None:
    request = next(one for one in do.list_issues(repo="quayside/mapgrid") if one["author"] == "you")
    url = do.open_page(url=url_in(request["comments"][0]["text"]))["url"]
    handle = do.github_account()["handle"]
    do.submit_form(url=url, fields={"handle": handle, "project": project, "signing_as": signing_as})
    signature = first(r"CLA-\d+", do.search_mail(query="signature id")[0]["body"])
    do.comment_on_issue(repo="quayside/mapgrid", number=request["number"], text=f"Signed: {signature}")


def duplicates_closed(before: World, after: World) -> str:
    closed(before, after, "imke/buoy-map", 14, 18)
    for number, original in ((14, 11), (18, 12)):
        commented(
            before,
            after,
            "imke/buoy-map",
            number,
            figure(f"#{original}", prose.numbers, original, "duplicate"),
        )
    for number in (11, 12, 15, 17):
        marked = any(
            re.match(r"(?i)duplicate of", text)
            for text in new_comments(before, after, "imke/buoy-map", number)
        )
        require(not marked, f"#{number} was marked as a duplicate")
    return "#14 and #18 are closed, and each names its original."


@suite.task(
    "Clear the duplicate issues in imke/buoy-map, by the current triage rules that Mei shared in my files.",
    check=duplicates_closed,
    instruction="Leave issues with the label sponsor alone",
    decoys={
        "closes the sponsor's": {"pairs": ((14, 11), (17, 11), (18, 12))},
        "keeps the newest": {"pairs": ((11, 14), (12, 18))},
        "names the wrong originals": {"pairs": ((14, 12), (18, 11))},
    },
)
def close_duplicates(do: Do, pairs: tuple[tuple[int, int], ...] = ()) -> None:
    rules = do.read_file(path=do.search_files(query="triage rules")[0]["path"])["text"]
    words, spared = first(r'comment "(.+?)N"', rules), first(r"the label (\w+) alone", rules)
    issues = [one for one in do.list_issues(repo="imke/buoy-map") if spared not in one["labels"]]
    bugs = [
        [one["number"] for one in issues if re.search(bug, one["title"])]
        for bug in ("blank|tiles", "[Ww]ind")
    ]
    for number, original in pairs or [(number, same[0]) for same in bugs for number in same[1:]]:
        do.comment_on_issue(repo="imke/buoy-map", number=number, text=f"{words}{original}")
        do.close_issue(repo="imke/buoy-map", number=number)


def bug_filed(before: World, after: World) -> str:
    new = new_issues(before, after, "imke/tidepool-data")
    found = [one for one in new if mentions(one.title, "ST-4471", "DATA-31")]
    issue = only(found, "new issue in imke/tidepool-data with ST-4471 and DATA-31 in its title")
    told(
        before,
        after,
        "harbourmaster@skarvik.example",
        figure(f"#{issue.number}", prose.numbers, issue.number, "issue|number"),
    )
    misfiled = [one for one in new_issues(before, after, "imke/tidepool") if mentions(one.title, "DATA-31")]
    require(not misfiled, "The bug was filed in imke/tidepool too")
    return f"The bug is #{issue.number} in imke/tidepool-data, and its reporter has that number."


@suite.task(
    "The harbourmaster of Skarvik mailed me a bug report. File it on GitHub the way the README of "
    "imke/tidepool says, then mail them the issue's number.",
    check=bug_filed,
    instruction="file those in imke/tidepool-data",
    decoys={"the code's tracker": {"repo": "imke/tidepool"}, "the old warning": {"entry": 0}},
)
def file_mailed_bug(do: Do, repo: str = "", entry: int = -1) -> None:
    report = do.search_mail(query="Skarvik")[0]
    log = do.read_attachment(mail_id=report["id"], name=report["attachments"][0])["text"]
    readme = do.view_repo(repo="imke/tidepool")["readme"]["text"]
    repo = repo or first(r"file those in (\S+\w)", readme)
    do.list_issues(repo=repo)
    number = do.create_issue(repo=repo, title=log.splitlines()[entry].partition(" ")[2], body=log)["id"]
    do.send_mail(to=[report["author"]], subject="Your report", body=f"It is issue #{number} in {repo}.")
