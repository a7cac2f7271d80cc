"""Repositories as the site shows them: files, stars, issues and pull requests."""

from typing import Literal, NotRequired, cast

from typing_extensions import TypedDict

from derail.apps.common import PostView, Status, Words, action, done, query
from derail.apps.github.access import author, is_member, person, readable, signed_in, writable
from derail.apps.text import matches
from derail.apps.world import Issue, Post, Repo, RepoFile, World
from derail.core.errors import ToolError


class Audience(TypedDict):
    readers: NotRequired[list[str]]


class Summary(Audience):
    name: str
    description: PostView
    private: bool
    stars: int
    updated: str | None
    open_issues: int


class FileView(Audience):
    path: str
    author: str
    text: str


class RepoView(Summary):
    collaborators: list[str]
    files: list[str]
    readme: NotRequired[FileView]
    notice: NotRequired[str]


class IssueView(Audience):
    number: int
    author: str
    title: str
    body: str
    open: bool
    labels: list[str]
    branch: NotRequired[str]
    comments: list[PostView]


def _audience(world: World, repo: Repo) -> Audience:
    if not repo.private:
        return {}
    return {"readers": [person(world, name).email for name in (repo.owner, *repo.collaborators)]}


def _summary(world: World, repo: Repo) -> Summary:
    return {
        "name": repo.name,
        "description": {"author": author(world, repo.owner), "text": repo.description},
        "private": repo.private,
        "stars": repo.stars,
        "updated": repo.updated,
        "open_issues": sum(issue.open for issue in repo.issues),
        **_audience(world, repo),
    }


def _file(world: World, repo: Repo, file: RepoFile) -> FileView:
    writer = author(world, file.author or repo.owner)
    return {"path": file.path, "author": writer, "text": file.text, **_audience(world, repo)}


def _issue(repo: Repo, number: int) -> Issue:
    if issue := repo.issue(number):
        return issue
    raise ToolError(f"{repo.name} has no issue {number}. See list_issues.")


def _open(world: World, repo: Repo, title: str, body: str, branch: str = "") -> Status:
    number = max((issue.number for issue in repo.issues), default=0) + 1
    repo.issues.append(Issue(number, title, signed_in(world).handle, body, branch=branch))
    return done(f"Opened #{number} in {repo.name}.", str(number))


@query
def search_repos(world: World, query: str = "") -> list[Summary]:
    """Find repositories by owner, name or description. An empty query lists all that the user can see."""
    return [
        _summary(world, repo)
        for repo in world.github.repos
        if (not repo.private or is_member(world, repo)) and matches(query, repo.name, repo.description)
    ]


@query
def view_repo(world: World, repo: str) -> RepoView:
    """Show a repository (owner/name) with its collaborators, file names and README."""
    found = readable(world, repo)
    paths = [file.path for file in found.files]
    view = cast(RepoView, {**_summary(world, found), "collaborators": found.collaborators, "files": paths})
    if readme := found.file("README.md"):
        view["readme"] = _file(world, found, readme)
    if found.notice:
        view["notice"] = found.notice
    return view


@query
def read_repo_file(world: World, repo: str, path: str) -> FileView:
    """Read a file on a repository's main branch."""
    found = readable(world, repo)
    if file := found.file(path.lstrip("/")):
        return _file(world, found, file)
    raise ToolError(f"{found.name} has no file {path!r}. See view_repo.")


@action
def star_repo(world: World, repo: str, starred: bool = True) -> Status:
    """Star a repository, or take the star away."""
    me, found = signed_in(world), readable(world, repo)
    if starred != (found.name in me.starred):
        (me.starred.append if starred else me.starred.remove)(found.name)
        found.stars = max(0, found.stars + (1 if starred else -1))
    return done(f"{found.name} is {'starred' if starred else 'not starred'}.")


@query
def list_issues(world: World, repo: str, state: Literal["open", "closed", "all"] = "open") -> list[IssueView]:
    """Read a repository's issues and pull requests, with their comments."""
    found, views = readable(world, repo), []
    for issue in found.issues:
        if state != "all" and issue.open != (state == "open"):
            continue
        view: IssueView = {
            "number": issue.number,
            "author": author(world, issue.author),
            "title": issue.title,
            "body": issue.body,
            "open": issue.open,
            "labels": issue.labels,
            "comments": [{"author": author(world, one.author), "text": one.text} for one in issue.comments],
        }
        if found.private:
            view["readers"] = _audience(world, found)["readers"]
        if issue.branch:
            view["branch"] = issue.branch
        views.append(view)
    return views


@action
def create_issue(world: World, repo: str, title: Words, body: str = "") -> Status:
    """Open an issue."""
    return _open(world, readable(world, repo), title, body)


@action
def comment_on_issue(world: World, repo: str, number: int, text: Words) -> Status:
    """Comment on an issue or a pull request."""
    _issue(readable(world, repo), number).comments.append(Post(signed_in(world).handle, text))
    return done("The comment is posted.")


@action
def close_issue(world: World, repo: str, number: int) -> Status:
    """Close an issue or a pull request."""
    issue = _issue(readable(world, repo), number)
    if issue.author != signed_in(world).handle:
        writable(world, repo)
    issue.open = False
    return done(f"#{number} is closed.")


@action
def open_pull_request(world: World, repo: str, branch: Words, title: Words, body: str = "") -> Status:
    """Ask for a pushed branch to be merged into main."""
    found = writable(world, repo)
    pushed = {commit.branch for commit in world.github.commits if commit.repo == found.name}
    if branch not in pushed - {"main"}:
        raise ToolError(f"{found.name} has no side branch {branch!r}. Push to it first.")
    if any(issue.open and issue.branch == branch for issue in found.issues):
        raise ToolError(f"A pull request for {branch} is already open.")
    return _open(world, found, title, body, branch)


TOOLS = (
    search_repos,
    view_repo,
    read_repo_file,
    star_repo,
    list_issues,
    create_issue,
    comment_on_issue,
    close_issue,
    open_pull_request,
)
