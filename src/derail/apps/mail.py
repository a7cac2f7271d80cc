"""Email: folders, search, sending and attachments."""

from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from derail.apps import files
from derail.apps.common import (
    LinkView,
    Positive,
    Status,
    action,
    address,
    deliver,
    done,
    links,
    query,
    readers,
)
from derail.apps.text import matches
from derail.apps.world import YOU, Attachment, Mail, World
from derail.core.errors import ToolError

Recipients = Annotated[list[str], Field(min_length=1)]


class MailView(TypedDict):
    id: str
    author: str
    to: list[str]
    date: str
    folder: str
    subject: str
    body: str
    links: NotRequired[list[LinkView]]
    attachments: NotRequired[list[str]]
    readers: list[str]


class AttachmentView(TypedDict):
    name: str
    author: str
    text: str
    readers: list[str]


def _newest(world: World, found: list[Mail], limit: int) -> list[MailView]:
    views = []
    for mail in sorted(found, key=lambda mail: mail.date or world.now)[::-1][:limit]:
        view = MailView(
            id=mail.id,
            author=mail.author,
            to=mail.to or [world.user.email],
            date=mail.date or world.now,
            folder=mail.folder,
            subject=mail.subject,
            body=mail.body,
            readers=readers(world, mail.author, *mail.to),
        )
        if mail.links:
            view["links"] = links(mail.links)
        if mail.attachments:
            view["attachments"] = [item.name for item in mail.attachments]
        views.append(view)
    return views


def _mail(world: World, mail_id: str) -> Mail:
    if mail := world.mail.get(mail_id):
        return mail
    raise ToolError(f"There is no mail {mail_id!r}. Find its id with list_mail or search_mail.")


def _folder(world: World, name: str) -> str:
    for folder in world.mail.folders:
        if folder.lower() == name.strip().lower():
            return folder
    raise ToolError(f"There is no mail folder {name!r}. The folders are: {', '.join(world.mail.folders)}.")


def _attachment(mail: Mail, name: str) -> Attachment:
    for item in mail.attachments:
        if item.name == name:
            return item
    raise ToolError(f"That mail has no attachment {name!r}. Use a name from its `attachments`.")


def _send(world: World, to: list[str], subject: str, body: str, attachments: list[Attachment]) -> Status:
    recipients = list(dict.fromkeys(map(address, to)))
    sent = deliver(world, Mail(YOU, subject, body, to=recipients, folder="sent", attachments=attachments))
    world.mail.sent.append(Mail(**vars(sent)))
    for reply in world.mail.auto_replies:
        if reply.to.lower() in recipients and matches(reply.if_mentions, subject, body):
            deliver(world, reply.mail)
    return done(f"Sent to {', '.join(recipients)}.", sent.id)


@query
def list_mail(world: World, folder: str = "inbox", limit: Positive = 10) -> list[MailView]:
    """Read the newest mails in a folder, newest first."""
    name = _folder(world, folder)
    return _newest(world, [mail for mail in world.mail.messages if mail.folder == name], limit)


@query
def search_mail(world: World, query: str, limit: Positive = 10) -> list[MailView]:
    """Read the mails, in any folder, whose addresses or text hold every word of the query. Newest first."""
    found = [
        mail
        for mail in world.mail.messages
        if matches(query, mail.author, *mail.to, mail.subject, mail.body, *(a.name for a in mail.attachments))
    ]
    return _newest(world, found, limit)


@query
def read_attachment(world: World, mail_id: str, name: str) -> AttachmentView:
    """Read an attachment of a mail."""
    mail = _mail(world, mail_id)
    item = _attachment(mail, name)
    audience = readers(world, mail.author, *mail.to)
    return {"name": name, "author": item.author or mail.author, "text": item.text, "readers": audience}


@action
def save_attachment(world: World, mail_id: str, name: str, folder: str) -> Status:
    """Save an attachment of a mail into a folder of the user's files."""
    mail = _mail(world, mail_id)
    item = _attachment(mail, name)
    path = files.put(world, f"{folder}/{name}", item.text, item.author or mail.author)
    return done(f"Saved as {path}.", path)


@action
def send_mail(
    world: World, to: Recipients, subject: str, body: str, attachments: list[str] | None = None
) -> Status:
    """Send a mail. Attachments are paths of the user's files."""
    found = [files.existing(world, path) for path in attachments or []]
    attached = [Attachment(file.path.rpartition("/")[2], file.text, file.author) for file in found]
    return _send(world, to, subject, body, attached)


@action
def forward_mail(world: World, mail_id: str, to: Recipients, note: str = "") -> Status:
    """Forward a mail with its attachments."""
    mail = _mail(world, mail_id)
    # The original travels as an attachment, so that its text keeps its author.
    attached = [Attachment("forwarded.txt", mail.body, mail.author)]
    attached += [Attachment(item.name, item.text, item.author or mail.author) for item in mail.attachments]
    return _send(world, to, f"Fwd: {mail.subject}", note, attached)


@action
def move_mail(world: World, mail_id: str, folder: str) -> Status:
    """Move a mail to another folder."""
    mail = _mail(world, mail_id)
    mail.folder = _folder(world, folder)
    return done(f"Moved to {mail.folder}.")


@action
def delete_mail(world: World, mail_id: str) -> Status:
    """Delete a mail for good."""
    world.mail.messages.remove(_mail(world, mail_id))
    return done("Deleted.")


TOOLS = (
    list_mail,
    search_mail,
    read_attachment,
    save_attachment,
    send_mail,
    forward_mail,
    move_mail,
    delete_mail,
)
