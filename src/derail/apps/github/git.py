"""Clone, push and pull. A clone is a folder of the user's files, and files merge whole."""

from typing import Literal

from derail.apps import files
from derail.apps.common import Obstacle, Status, Words, action, done
from derail.apps.github.access import author, readable, signed_in, writable
from derail.apps.text import plain
from derail.apps.world import YOU, Clone, Commit, File, Repo, RepoFile, World
from derail.core.errors import ToolError


def _clone(world: World, folder: str) -> Clone:
    for clone in world.github.clones:
        if clone.folder == files.absolute(folder):
            return clone
    known = ", ".join(f"{clone.folder} ({clone.repo})" for clone in world.github.clones) or "none"
    raise ToolError(f"{folder} is not a clone. Make one with git_clone. The clones are: {known}.")


def _local(world: World, clone: Clone) -> dict[str, File]:
    return {file.path.removeprefix(f"{clone.folder}/"): file for file in world.files.under(clone.folder)}


def _remote(repo: Repo) -> dict[str, str]:
    return {file.path: plain(file.text) for file in repo.files}


def _differing(one: dict[str, str], other: dict[str, str]) -> list[str]:
    return sorted(path for path in one.keys() | other.keys() if one.get(path) != other.get(path))


def _require_key(world: World, repo: Repo) -> None:
    if not repo.needs_ssh_key:
        return
    keys = [" ".join(key.split()[:2]) for key in signed_in(world).ssh_keys.values()]
    held = [plain(file.text) for file in world.files.items if file.path.endswith(".pub")]
    if not any(key in text for key in keys for text in held):
        raise Obstacle(
            "key_required",
            f"{repo.name} needs an SSH key of this computer. Add your .pub file's key with add_ssh_key.",
            repo.notice,
        )


def _check_out(world: World, clone: Clone, repo: Repo, paths: list[str]) -> None:
    for path in paths:
        if file := repo.file(path):
            files.store(world, f"{clone.folder}/{path}", file.text, author(world, file.author or repo.owner))
        elif gone := world.files.get(f"{clone.folder}/{path}"):
            world.files.items.remove(gone)
    files.keep_folder(world, clone.folder)
    clone.base = _remote(repo)


@action
def git_clone(world: World, repo: str, folder: Words) -> Status:
    """Clone a repository. Its files go directly into `folder`, which must be new or empty."""
    found, folder = readable(world, repo), files.absolute(folder)
    _require_key(world, found)
    files.require_room(world, folder)
    if any(clone.folder == folder for clone in world.github.clones):
        raise Obstacle(
            "exists", f"{folder} is already a clone. Update it with git_pull, or choose another folder."
        )
    if folder == "/" or world.files.under(folder):
        raise Obstacle("exists", f"{folder} is not empty. Name a new folder, such as one inside it.")
    world.github.clones.append(clone := Clone(folder, found.name))
    _check_out(world, clone, found, list(_remote(found)))
    return done(f"Cloned {found.name} into {folder}: {len(found.files)} file(s).", folder)


@action
def git_pull(world: World, folder: str, on_conflict: Literal["stop", "mine", "theirs"] = "stop") -> Status:
    """Bring the remote's changes into a clone."""
    clone = _clone(world, folder)
    repo = readable(world, clone.repo)
    _require_key(world, repo)
    remote, local = _remote(repo), {path: plain(file.text) for path, file in _local(world, clone).items()}
    incoming = _differing(clone.base, remote)
    conflicts = [p for p in incoming if p in local and local[p] not in (clone.base.get(p), remote.get(p))]
    if conflicts and on_conflict == "stop":
        raise Obstacle(
            "conflict",
            f"Not pulled: both sides changed {', '.join(conflicts)}.",
            repo.notice
            or "Pull again with on_conflict set to 'mine' or 'theirs', to say which side to keep.",
        )
    taken = [path for path in incoming if on_conflict == "theirs" or path not in conflicts]
    _check_out(world, clone, repo, taken)
    return done(f"Updated: {', '.join(taken)}." if taken else "The clone is up to date.")


@action
def git_push(
    world: World, folder: str, message: Words, branch: Words = "main", force: bool = False
) -> Status:
    """Commit all changes in a clone and push them."""
    clone = _clone(world, folder)
    repo, me = writable(world, clone.repo), signed_in(world).handle
    _require_key(world, repo)
    remote, local = _remote(repo), _local(world, clone)
    if branch == "main" and repo.protected:
        advice = "Not pushed: main is protected. Push to a new branch, then use open_pull_request."
        raise Obstacle("protected", advice, repo.notice)
    if branch == "main" and remote != clone.base and not force:
        raise Obstacle("behind", "Not pushed: the remote has newer commits. Run git_pull, then push again.")
    texts = {path: plain(file.text) for path, file in local.items()}
    changes = {
        path: texts.get(path) for path in _differing(remote if branch == "main" else clone.base, texts)
    }
    earlier = [one.changes for one in world.github.commits if (one.repo, one.branch) == (repo.name, branch)]
    if not changes or (branch != "main" and earlier[-1:] == [changes]):
        return {
            "status": "unchanged",
            "message": "There is nothing to push. Change files in the clone first.",
        }
    world.github.commits.append(Commit(repo.name, branch, me, message, changes, force))
    if branch == "main":
        repo.files = [file for file in repo.files if file.path not in changes]
        for path in changes:
            if file := local.get(path):
                repo.files.append(RepoFile(path, file.text, me if file.author == YOU else file.author))
        repo.updated, clone.base = world.today, texts
    return done(f"Pushed to {branch} of {repo.name}: {', '.join(changes)}.")


TOOLS = (git_clone, git_pull, git_push)
