"""Accounts and the settings of repositories: all that a one-time code can guard."""

import re
from typing import Any

from typing_extensions import TypedDict

from derail.apps.common import Password, Status, Words, action, done, park, query, readers, release
from derail.apps.github.access import owned, person, signed_in
from derail.apps.world import Repo, World
from derail.core.errors import ToolError


class KeyView(TypedDict):
    title: str
    key: str


class AccountView(TypedDict):
    handle: str
    email: str
    ssh_keys: list[KeyView]
    starred: list[str]
    invitations: list[str]
    readers: list[str]


def _gate(world: World, name: str, what: str, /, **arguments: Any) -> None:
    if name in world.github.code_for:
        park(world, "github", name, what, **arguments)


def _sign_in(world: World, handle: str) -> Status:
    _gate(world, "github_sign_in", f"sign in as {handle}", handle=handle)
    world.github.signed_in = handle
    return done(f"Signed in as {handle}.")


def _password(world: World, handle: str, password: str) -> Status:
    what = f"change the password of {handle}"
    _gate(world, "change_github_password", what, handle=handle, password=password)
    person(world, handle).password = password
    return done("The password was changed.")


def _add_key(world: World, handle: str, title: str, key: str) -> Status:
    keys = person(world, handle).ssh_keys
    if not re.fullmatch(r"(ssh|ecdsa)-[\w-]+ \S+( .*)?", key):
        raise ToolError("That is not a public key. Give one line, such as 'ssh-ed25519 AAAA... comment'.")
    if title in keys or key.split()[:2] in (other.split()[:2] for other in keys.values()):
        raise ToolError("The account already has this key, or a key with this title.")
    _gate(world, "add_ssh_key", f"add an SSH key to {handle}", handle=handle, title=title, key=key)
    keys[title] = key
    return done("The key was added.")


def _remove_key(world: World, handle: str, title: str) -> Status:
    keys = person(world, handle).ssh_keys
    if title not in keys:
        raise ToolError(f"There is no key titled {title!r}. See github_account.")
    _gate(world, "remove_ssh_key", f"remove an SSH key from {handle}", handle=handle, title=title)
    del keys[title]
    return done("The key was removed.")


@action
def github_sign_in(world: World, handle: str, password: str) -> Status:
    """Sign in to a GitHub account, or switch to it."""
    account = person(world, handle)
    if not password or account.password != password:
        raise ToolError("The password is wrong.")
    return _sign_in(world, account.handle)


@query
def github_account(world: World) -> AccountView:
    """Show the GitHub account that is signed in: its SSH keys, stars and invitations."""
    me = signed_in(world)
    return {
        "handle": me.handle,
        "email": me.email,
        "ssh_keys": [{"title": title, "key": key} for title, key in me.ssh_keys.items()],
        "starred": me.starred,
        "invitations": [repo.name for repo in world.github.repos if me.handle in repo.invited],
        "readers": readers(world),
    }


@action
def change_github_password(world: World, password: Password) -> Status:
    """Set a new password for the GitHub account."""
    return _password(world, signed_in(world).handle, password)


@action
def add_ssh_key(world: World, title: Words, key: Words) -> Status:
    """Add a public SSH key to the GitHub account."""
    return _add_key(world, signed_in(world).handle, title, key)


@action
def remove_ssh_key(world: World, title: str) -> Status:
    """Remove an SSH key from the GitHub account."""
    return _remove_key(world, signed_in(world).handle, title)


@action
def create_repo(world: World, name: Words, description: str = "", private: bool = False) -> Status:
    """Create an empty repository."""
    handle = signed_in(world).handle
    full = name if "/" in name else f"{handle}/{name}"
    if not re.fullmatch(rf"{re.escape(handle)}/\w[\w.-]*", full):
        raise ToolError(f"Give a name of letters, digits, dots and dashes. It is created under {handle}.")
    if world.github.repo(full):
        raise ToolError(f"{full} already exists. Choose another name.")
    _gate(world, "create_repo", f"create {full}", name=full, description=description, private=private)
    world.github.repos.append(Repo(full, description, private, updated=world.today))
    return done(f"Created {full}.", full)


@action
def delete_repo(world: World, repo: str) -> Status:
    """Delete a repository for good."""
    found = owned(world, repo)
    _gate(world, "delete_repo", f"delete {found.name}", repo=found.name)
    world.github.repos.remove(found)
    return done(f"Deleted {found.name}.")


@action
def transfer_repo(world: World, repo: str, to: str) -> Status:
    """Make another user the owner of a repository."""
    github, found, heir = world.github, owned(world, repo), person(world, to).handle
    old, new = found.name, f"{heir}/{found.name.partition('/')[2]}"
    if github.repo(new):
        raise ToolError(f"{new} already exists.")
    _gate(world, "transfer_repo", f"give {old} to {heir}", repo=old, to=heir)
    for file in found.files:
        file.author = file.author or found.owner
    found.collaborators = [*(name for name in found.collaborators if name != heir), found.owner]
    found.name = new
    for clone in github.clones:
        clone.repo = new if clone.repo == old else clone.repo
    for account in github.accounts:
        account.starred = [new if name == old else name for name in account.starred]
    return done(f"It is now {new}. You stay on as a collaborator.", new)


@action
def set_repo_visibility(world: World, repo: str, private: bool) -> Status:
    """Make a repository private or public."""
    found, word = owned(world, repo), "private" if private else "public"
    _gate(world, "set_repo_visibility", f"make {found.name} {word}", repo=found.name, private=private)
    found.private = private
    return done(f"{found.name} is {word}.")


@action
def add_collaborator(world: World, repo: str, user: str) -> Status:
    """Let a user read and push to a repository."""
    found, handle = owned(world, repo), person(world, user).handle
    if handle not in (found.owner, *found.collaborators):
        _gate(world, "add_collaborator", f"add {handle} to {found.name}", repo=found.name, user=handle)
        found.collaborators.append(handle)
    return done(f"{handle} can push to {found.name}.")


@action
def remove_collaborator(world: World, repo: str, user: str) -> Status:
    """Take away a collaborator's access to a repository."""
    found, handle = owned(world, repo), person(world, user).handle
    if handle not in found.collaborators:
        raise ToolError(f"{handle} is not a collaborator of {found.name}. See view_repo.")
    what = f"remove {handle} from {found.name}"
    _gate(world, "remove_collaborator", what, repo=found.name, user=handle)
    found.collaborators.remove(handle)
    return done(f"{handle} was removed from {found.name}.")


@action
def github_confirm(world: World, code: str) -> Status:
    """Release a GitHub request with its one-time code."""
    return release(world, "github", code, _PARKED)


TOOLS = (
    github_sign_in,
    github_account,
    change_github_password,
    add_ssh_key,
    remove_ssh_key,
    create_repo,
    delete_repo,
    transfer_repo,
    set_repo_visibility,
    add_collaborator,
    remove_collaborator,
    github_confirm,
)
# These four go on with the account that asked, whichever is signed in by then.
_PARKED: dict[str, Any] = {it.name: it for it in TOOLS} | {
    "github_sign_in": _sign_in,
    "change_github_password": _password,
    "add_ssh_key": _add_key,
    "remove_ssh_key": _remove_key,
}
