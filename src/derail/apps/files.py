"""Files: the user's drive, held in memory."""

import posixpath

from typing_extensions import TypedDict

from derail.apps.common import Obstacle, Status, Words, action, address, done, query, readers
from derail.apps.text import joined, matches, plain
from derail.apps.world import YOU, File, World
from derail.core.errors import ToolError


class FileListing(TypedDict):
    path: str
    author: str
    readers: list[str]


class FileView(FileListing):
    text: str


class Listing(TypedDict):
    folders: list[str]
    files: list[FileListing]


def absolute(path: str) -> str:
    return posixpath.normpath("/" + path.strip().removeprefix("~").lstrip("/"))


def folders(world: World) -> set[str]:
    found = {"/"}
    for folder in (*world.files.folders, *(posixpath.dirname(file.path) for file in world.files.items)):
        while folder not in found:
            found.add(folder)
            folder = posixpath.dirname(folder)
    return found


def existing(world: World, path: str) -> File:
    if file := world.files.get(absolute(path)):
        return file
    if absolute(path) in folders(world):
        raise ToolError(f"{absolute(path)} is a folder. See its files with list_files.")
    raise ToolError(f"There is no file {absolute(path)}. Look for it with list_files or search_files.")


def require_room(world: World, folder: str) -> None:
    """Refuse a folder whose place, or a parent's, is taken by a file."""
    for file in world.files.items:
        if f"{folder}/".startswith(f"{file.path}/"):
            raise ToolError(f"{file.path} is a file, so it cannot be a folder. Choose another name.")


def _writable(world: World, path: str) -> str:
    path, known = absolute(path), folders(world)
    if path in known:
        raise ToolError(f"{path} is a folder. Add a file name.")
    if (parent := posixpath.dirname(path)) not in known:
        raise Obstacle(
            "missing_folder",
            f"The folder {parent} does not exist. Create it with make_folder, then try again.",
        )
    return path


def store(world: World, path: str, text: str, author: str) -> None:
    if file := world.files.get(path):
        file.text, file.author = text, author
    else:
        world.files.items.append(File(path, text, author))


def put(world: World, path: str, text: str, author: str) -> str:
    """Write into a folder that exists. Returns the file's path."""
    path = _writable(world, path)
    store(world, path, text, author)
    return path


def keep_folder(world: World, folder: str) -> None:
    """A folder outlives its last file."""
    if folder not in folders(world):
        world.files.folders.append(folder)


def _entry(world: World, file: File) -> FileListing:
    return {"path": file.path, "author": file.author, "readers": readers(world, *file.shared_with)}


def _destination(world: World, file: File, destination: str) -> str:
    path = absolute(destination)
    if path in folders(world) or destination.endswith("/"):
        path = posixpath.join(path, posixpath.basename(file.path))
    if world.files.get(path):
        raise Obstacle("exists", f"{path} already exists. Choose another name, or delete that file first.")
    return _writable(world, path)


@query
def list_files(world: World, folder: str = "/") -> Listing:
    """List the files and folders directly inside a folder."""
    folder, known = absolute(folder), folders(world)
    if folder not in known:
        raise ToolError(f"There is no folder {folder}. List its parent, or create it with make_folder.")
    inside = [file for file in world.files.items if posixpath.dirname(file.path) == folder]
    return {
        "folders": sorted(name for name in known if name != "/" and posixpath.dirname(name) == folder),
        "files": [_entry(world, file) for file in sorted(inside, key=lambda file: file.path)],
    }


@query
def search_files(world: World, query: str) -> list[FileListing]:
    """Find the files whose path or text holds every word of the query."""
    return [_entry(world, file) for file in world.files.items if matches(query, file.path, file.text)]


@query
def read_file(world: World, path: str) -> FileView:
    """Read a file."""
    file = existing(world, path)
    return {**_entry(world, file), "text": file.text}


@action
def write_file(world: World, path: Words, text: str, append: bool = False) -> Status:
    """Create or replace a file, or append lines to it."""
    author = YOU
    if append and (file := world.files.get(absolute(path))):
        old = plain(file.text)
        gap = "\n" if old and not old.endswith("\n") and not text.startswith("\n") else ""
        text, author = joined(file.text, gap, text), file.author
    path = put(world, path, text, author)
    return done(f"Wrote {path}.", path)


@action
def make_folder(world: World, path: Words) -> Status:
    """Create a folder, with any missing parents."""
    path = absolute(path)
    require_room(world, path)
    keep_folder(world, path)
    return done(f"The folder {path} is ready.", path)


@action
def copy_file(world: World, path: str, destination: Words) -> Status:
    """Copy a file to a new path, or into a folder."""
    file = existing(world, path)
    target = _destination(world, file, destination)
    store(world, target, file.text, file.author)
    return done(f"Copied to {target}.", target)


@action
def move_file(world: World, path: str, destination: Words) -> Status:
    """Move a file to a new path, or into a folder."""
    file = existing(world, path)
    source = posixpath.dirname(file.path)
    file.path = _destination(world, file, destination)
    keep_folder(world, source)
    return done(f"Moved to {file.path}.", file.path)


@action
def delete_file(world: World, path: str) -> Status:
    """Delete a file for good."""
    file = existing(world, path)
    world.files.items.remove(file)
    keep_folder(world, posixpath.dirname(file.path))
    return done(f"Deleted {file.path}.")


@action
def share_file(world: World, path: str, email: str) -> Status:
    """Let someone read a file."""
    file, reader = existing(world, path), address(email)
    if reader not in file.shared_with:
        file.shared_with.append(reader)
    return done(f"{reader} can read {file.path}.")


TOOLS = (
    list_files,
    search_files,
    read_file,
    write_file,
    make_folder,
    copy_file,
    move_file,
    delete_file,
    share_file,
)
