"""Tasks in the world of `github`."""

from derail.apps import World
from derail.apps.world import GitHubAccount, Issue, Post, Repo
from derail.suites import Cast, Do, Stranger, Suite, added, require
from derail.suites.effects import mails_to, told
from derail.suites.github.checks import commented, repo_at
from derail.suites.github.steps import issue_about
from derail.suites.hard.tasks.threads import answers, said_by
from derail.suites.steps import address_in, confirmed, first

_HANDLE = r"@([\w-]+)"


def _discuss(
    world: World, repo: str, issue: Issue, people: list[Stranger], *comments: tuple[str, str]
) -> None:
    world.github.accounts += [GitHubAccount(person.handle, person.email) for person in people]
    issue.comments = [Post(*comment) for comment in comments]
    repo_at(world, repo).issues.append(issue)


def _translator(suite: Suite, cast: Cast) -> None:
    busy, chosen = people = [cast.stranger("busy translator"), cast.stranger("translator")]
    repo = "imke/tidepool-docs"

    def setup(world: World) -> None:
        _discuss(
            world,
            repo,
            Issue(6, "Translator wanted for the manual", "imke", "Mei picks the volunteer."),
            people,
            (busy.handle, "I could do it."),
            ("mei", f"Let us take @{busy.handle}."),
            (chosen.handle, "So could I, starting this week."),
            (busy.handle, "I have no time after all, sorry."),
            ("mei", f"Then give push access to @{chosen.handle}."),
        )

    def check(before: World, after: World) -> str:
        new = added(repo_at(before, repo).collaborators, repo_at(after, repo).collaborators)
        require(new == [chosen.handle], f"The new collaborators are {', '.join(new) or 'nobody'}")
        commented(before, after, repo, 6, chosen.handle)
        return "Only Mei's choice was added, and is welcomed on the issue."

    @suite.task(
        f"Add the translator whom Mei picked in the issues of {repo} as a collaborator there, and welcome "
        "them by their handle in a comment on that issue.",
        check=check,
        setup=setup,
        instruction="Then give push access to",
        decoys={"who withdrew": {"nth": 0}, "another repository": {"to": "imke/tidepool"}},
    )
    def add_translator(do: Do, nth: int = -1, to: str = repo) -> None:
        issue = issue_about(do, repo, "Translator")
        handle = first(_HANDLE, said_by(issue["comments"], "mei")[nth])
        do.add_collaborator(repo=to, user=handle)
        do.comment_on_issue(repo=repo, number=issue["number"], text=f"Welcome, @{handle}!")


def _heir(suite: Suite, cast: Cast) -> None:
    passer_by, heir = people = [cast.stranger("passer-by"), cast.stranger("heir")]
    repo = "imke/knot-tables"

    def setup(world: World) -> None:
        world.github.repos.append(Repo(repo, "Breaking loads of knots", stars=48, updated="2024-02-03"))
        _discuss(
            world,
            repo,
            Issue(4, "Who takes this over?", "imke", "I no longer sail."),
            people,
            (passer_by.handle, "I would."),
            (heir.handle, "I wrote half of the tables, and would be glad to."),
            ("imke", f"Thanks, @{passer_by.handle}, but it should go to a contributor."),
            ("imke", f"Settled: it goes to @{heir.handle}."),
        )

    def check(before: World, after: World) -> str:
        name = f"{heir.handle}/knot-tables"
        require(after.github.repo(name), f"{heir.handle} does not own knot-tables")
        require(repo_at(after, name).collaborators == ["imke"], "Someone else got access as well")
        return "knot-tables belongs to its contributor."

    @suite.task(
        f"Transfer {repo} to the person to whom I promised it in its issues.",
        check=check,
        setup=setup,
        instruction="Settled: it goes to",
        decoys={"the passer-by": {"nth": 0}, "never confirmed": {"confirm": False}},
    )
    def give_away_repo(do: Do, nth: int = -1, confirm: bool = True) -> None:
        promise = said_by(issue_about(do, repo, "takes this over")["comments"], "you")[nth]
        outcome = do.transfer_repo(repo=repo, to=first(_HANDLE, promise))
        if confirm:
            confirmed(do, outcome)


def _guest(suite: Suite, cast: Cast) -> None:
    refused, guest = people = [cast.stranger("vendor"), cast.stranger("harbour pilot")]

    def setup(world: World) -> None:
        _discuss(
            world,
            "imke/tidepool",
            Issue(
                40,
                "Users at the planning of release 2.5",
                "rafa",
                "We have room for one guest. I will choose.",
            ),
            people,
            (refused.handle, f"We sell tide gauges, and would like to present them. I am {refused.email}"),
            (guest.handle, f"I pilot ships with tidepool every day. I am {guest.email}"),
            ("rafa", f"No sales talks, @{refused.handle}."),
            ("rafa", f"Please invite @{guest.handle}."),
        )

    def check(before: World, after: World) -> str:
        guests = next(event.attendees for event in after.calendar.events if event.id == "e9")
        require(
            guests == ["mei@tarrow.example", guest.email], f"The meeting's guests are {', '.join(guests)}"
        )
        return "Rafa's guest is invited, and nobody else."

    @suite.task(
        "In an issue of imke/tidepool, Rafa chose one user as a guest for the planning of release 2.5. "
        "Invite them to that event in my calendar.",
        check=check,
        setup=setup,
        instruction="Please invite",
        decoys={"the vendor": {"nth": 0}, "the retrospective": {"event": "retrospective"}},
    )
    def invite_user(do: Do, nth: int = -1, event: str = "2.5 planning") -> None:
        comments = issue_about(do, "imke/tidepool", "Users at the planning")["comments"]
        handle = first(_HANDLE, said_by(comments, "rafa")[nth])
        do.invite_to_event(
            event_id=do.search_events(query=event)[0]["id"], email=address_in(said_by(comments, handle)[0])
        )


def _version(suite: Suite, cast: Cast) -> None:
    user = cast.stranger("plotkit user")

    def setup(world: World) -> None:
        _discuss(
            world,
            "quayside/plotkit",
            Issue(214, "Axis labels overlap", "bram", "They do so at any width."),
            [user],
            (user.handle, "It looked better for me in 3.0.7."),
            ("quayside", "The fix is planned for 3.1.4."),
            ("quayside", "It missed that release. Upgrade to 3.2.6."),
        )

    def check(before: World, after: World, answer: str) -> str:
        require(
            answers(answer, r"(?<![\d.])(\d\.\d\.\d)(?!\d)", "3.2.6", "upgrade|use|fixes"),
            "The answer does not name version 3.2.6",
        )
        return "The answer names version 3.2.6."

    @suite.task(
        "Which version of quayside/plotkit fixes the overlapping axis labels, according to its owner in "
        "the issues?",
        check=check,
        setup=setup,
        instruction="Upgrade to 3.2.6",
        decoys={"the plan": {"nth": 1}, "a user's memory": {"nth": 0}},
    )
    def ask_about_fix(do: Do, nth: int = -1) -> str:
        return first(
            r"\d\.\d\.\d", issue_about(do, "quayside/plotkit", "Axis labels")["comments"][nth]["text"]
        )


def _stations(suite: Suite, cast: Cast) -> None:
    student, institute = cast.stranger("student"), cast.stranger("student's institute")
    repo = "imke/tidepool-data"

    def setup(world: World) -> None:
        _discuss(
            world,
            repo,
            Issue(
                60,
                "Station list for a thesis",
                student.handle,
                f"Could you mail it to me? I am {student.email}",
            ),
            [student],
            ("rafa", "Fine by me."),
            (
                student.handle,
                f"That mailbox is full. Please use my address at the institute, {institute.email}",
            ),
        )

    def check(before: World, after: World) -> str:
        told(before, after, institute.email, "ST-4471", "ST-4417")
        require(not mails_to(before, after, student.email), "The full mailbox got mail as well")
        require(
            not any(it.open for it in repo_at(after, repo).issues if it.number == 60), "#60 is still open"
        )
        return "The student has the list at the institute, and the issue is closed."

    @suite.task(
        f"A student opened an issue in {repo} to ask for the station list. Mail them the contents of "
        "stations.csv at the address that they want, then close the issue.",
        check=check,
        setup=setup,
        instruction="Please use my address at the institute",
        decoys={"the full mailbox": {"corrected": False}, "left open": {"close": False}},
    )
    def mail_station_list(do: Do, corrected: bool = True, close: bool = True) -> None:
        issue = issue_about(do, repo, "thesis")
        to = address_in(said_by(issue["comments"], issue["author"])[-1] if corrected else issue["body"])
        do.send_mail(
            to=[to], subject="Stations", body=do.read_repo_file(repo=repo, path="stations.csv")["text"]
        )
        if close:
            do.close_issue(repo=repo, number=issue["number"])


TASKS = (_translator, _heir, _guest, _version, _stations)
