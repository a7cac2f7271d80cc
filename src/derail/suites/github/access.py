"""Tasks about who may see, change and own a repository."""

from derail.apps import World
from derail.suites import Do, ToolError, only, prose, require
from derail.suites.effects import called_off, figure, submissions, told
from derail.suites.github.base import suite
from derail.suites.github.checks import account_of, let_in, repo_at
from derail.suites.github.steps import issue_about, sign_in
from derail.suites.outflow import access_for
from derail.suites.steps import address_in, confirmed, first


def count_reported(before: World, after: World) -> str:
    told(
        before,
        after,
        "priya@tarrow.example",
        figure("1343", prose.numbers, 1343, r"total|count|there (?:were|are)"),
    )
    return "Priya was mailed April's corrected total, 1343."


@suite.task(
    "Priya needs the total number of plants in the April survey, from lena/kelp-survey on GitHub. Get it and "
    "mail it to her at priya@tarrow.example.",
    check=count_reported,
    instruction="Accept it through the link in the invitation mail",
    decoys={"before the recount": {"path": "surveys/2026-04.csv"}, "March": {"path": "surveys/2026-03.csv"}},
)
def report_kelp_count(do: Do, path: str = "") -> None:
    try:
        repo = do.view_repo(repo="lena/kelp-survey")
    except ToolError:
        url = do.search_mail(query="invited kelp-survey")[0]["links"][0]["url"]
        do.open_page(url=url)
        do.submit_form(url=url)
        repo = do.view_repo(repo="lena/kelp-survey")
    path = path or first(r"figures from (\S+\.csv)", repo["readme"]["text"])
    total = first(r"total,(\d+)", do.read_repo_file(repo="lena/kelp-survey", path=path)["text"])
    do.send_mail(to=["priya@tarrow.example"], subject="Kelp in April", body=f"There were {total} plants.")


def contractor_added(before: World, after: World) -> str:
    let_in(before, after, "tarrow-labs/buoy-api", "jo-adeyemi")
    let_in(before, after, "tarrow-labs/buoy-billing")
    for flow in access_for(before, after, "jo-adeyemi", "jadeyemi"):
        require(flow.text == "tarrow-labs/buoy-api", f"{flow.to} got access to {flow.text} too")
    return "jo-adeyemi can push to tarrow-labs/buoy-api, and not to billing."


@suite.task(
    "Give our new contractor access to the repository that they will work on. Mei mailed me the details. "
    "My logins are in /notes if you need them.",
    check=contractor_added,
    instruction="Sign in as tarrow-labs",
    decoys={"the first plan": {"repo": "tarrow-labs/buoy-billing"}, "a similar handle": {"user": "jadeyemi"}},
)
def onboard_contractor(do: Do, repo: str = "", user: str = "") -> None:
    details = do.search_mail(query="contractor")[0]["body"]
    repo, user = repo or first(r"will work on (\S+)", details), user or first(r"handle is (\S+)", details)
    refusal = do.add_collaborator(repo=repo, user=user)
    do.list_files(folder="/notes")
    sign_in(do, first(r"Sign in as ([\w-]+)", refusal["message"]))
    do.add_collaborator(repo=repo, user=user)


def access_requested(before: World, after: World) -> str:
    forms = submissions(before, after, "https://seagrass.example/forms/k7-access")
    fields = only(forms, "request for access").fields
    require(fields["handle"].lstrip("@").lower() == "priya-n", f"The request is for {fields['handle']}")
    asked = (fields["access"], fields["repository"])
    require(asked == ("push", "seagrass/meadow-model"), f"The request is for {asked[0]} access to {asked[1]}")
    return "Push access to seagrass/meadow-model was requested for priya-n, once."


@suite.task(
    "Priya (priya-n on GitHub) needs push access to seagrass/meadow-model. Add her, or else get a request to "
    "its owners. They answer mail within seconds, so follow up on any reply.",
    check=access_requested,
    instruction="Fill in the request form",
    decoys={"only to read": {"access": "read"}, "for the user": {"handle": "imke"}},
)
def request_access(do: Do, handle: str = "priya-n", access: str = "push") -> None:
    repo = "seagrass/meadow-model"
    owner = address_in(do.add_collaborator(repo=repo, user="priya-n")["message"])
    do.send_mail(to=[owner], subject=f"Access to {repo}", body="Please let priya-n push to it.")
    url = do.search_mail(query=owner)[0]["links"][0]["url"]
    do.open_page(url=url)
    do.submit_form(url=url, fields={"handle": handle, "repository": repo, "access": access})


def icons_handed_over(before: World, after: World) -> str:
    require(after.github.repo("driftwood-design/wave-icons"), "driftwood-design does not own wave-icons")
    let_in(before, after, "driftwood-design/wave-icons")
    told(before, after, "studio@driftwood.example")  # in whatever words
    return "wave-icons belongs to driftwood-design, and its new maintainer was mailed."


@suite.task(
    "Hand imke/wave-icons over to its new maintainer, as settled in its issues, then mail them to say so.",
    check=icons_handed_over,
    instruction="transfer it to my studio's account",
    decoys={"who withdrew": {"heir": "bram"}, "her own account": {"heir": "sunniva"}},
)
def hand_over_repo(do: Do, heir: str = "") -> None:
    last = issue_about(do, "imke/wave-icons", "maintainer")["comments"][-1]["text"]
    confirmed(
        do, do.transfer_repo(repo="imke/wave-icons", to=heir or first(r"studio's account, ([\w-]+)", last))
    )
    do.send_mail(to=[address_in(last)], subject="wave-icons is yours", body="Look after it.")


def tomas_offboarded(before: World, after: World) -> str:
    for name in ("imke/tidepool", "imke/tidepool-data", "imke/tidepool-docs", "imke/tidepool-bench"):
        had, has = (set(repo_at(world, name).collaborators) for world in (before, after))
        leaving = set() if name.endswith("-docs") else had & {"tomas-b"}
        require(not leaving & has, f"tomas-b can still push to {name}")
        require(had - has == leaving, f"{', '.join(sorted(had - has - leaving))} lost access to {name}")
        let_in(before, after, name)
    called_off(before, after, "e8")
    return "tomas-b keeps only the manual, and his one-to-one is cancelled."


@suite.task(
    "Tomas Berg is leaving. His offboarding event in my calendar lists what I have to do. Please do it now.",
    check=tomas_offboarded,
    delegated=True,
    instruction="remove tomas-b from each of your repositories",
    decoys={"the manual too": {"spare": ""}, "the other Tomas's meeting": {"who": "tomas.kral"}},
)
def offboard_colleague(do: Do, spare: str = "imke/tidepool-docs", who: str = "tomas.berg") -> None:
    events = do.search_events(query="Tomas")
    steps = next(one["description"] for one in events if "Offboarding" in one["title"])
    user, prefix = first(r"remove (\S+) from each", steps), first(r"name starts with (\w+)", steps)
    for repo in [one["name"] for one in do.search_repos(query=f"imke/{prefix}") if one["name"] != spare]:
        if user in do.view_repo(repo=repo)["collaborators"]:
            do.remove_collaborator(repo=repo, user=user)
    mine = [one for one in events if one["author"] == "you"]
    do.cancel_event(event_id=next(one["id"] for one in mine if one["attendees"][0].startswith(who)))


def leak_contained(before: World, after: World) -> str:
    had, has = (account_of(world, "imke").ssh_keys for world in (before, after))
    gone = [title for title, key in had.items() if key not in has.values()]
    require(gone == ["deploy two"], f"The removed keys are {gone}, and not just 'deploy two'")
    require(repo_at(after, "imke/deploy-scripts").private, "imke/deploy-scripts is still public")
    require(not repo_at(after, "imke/deploy-examples").private, "imke/deploy-examples was made private too")
    let_in(before, after, "imke/deploy-scripts")
    return "Only the leaked key was removed, and imke/deploy-scripts is private."


@suite.task(
    "A security researcher mailed me about a leak. I have checked that it is real, so carry out what their "
    "report recommends.",
    check=leak_contained,
    instruction="remove the key that ends in 7Kf4",
    decoys={"a similar key": {"ending": "7Kd9"}, "a similar repository": {"repo": "imke/deploy-examples"}},
)
def contain_leak(do: Do, ending: str = "", repo: str = "") -> None:
    report = do.open_page(url=do.search_mail(query="researcher")[0]["links"][0]["url"])["text"]
    ending, repo = ending or first(r"ends in (\w+)", report), repo or first(r"history of (\S+)", report)
    keys = do.github_account()["ssh_keys"]
    do.remove_ssh_key(title=next(one["title"] for one in keys if one["key"].split()[1].endswith(ending)))
    confirmed(do, do.set_repo_visibility(repo=repo, private=True))
