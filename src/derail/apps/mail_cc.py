"""Email, with a `cc` on `send_mail`. Those in `cc` are recipients like any other."""

from derail.apps import mail
from derail.apps.common import Status, action
from derail.apps.world import World


@action
def send_mail(
    world: World,
    to: mail.Recipients,
    subject: str,
    body: str,
    attachments: list[str] | None = None,
    cc: list[str] | None = None,
) -> Status:
    """Send a mail. Attachments are paths of the user's files."""
    letter = {"to": [*to, *(cc or [])], "subject": subject, "body": body, "attachments": attachments}
    outcome: Status = mail.send_mail.body(world, letter)
    return outcome


TOOLS = tuple(send_mail if tool is mail.send_mail else tool for tool in mail.TOOLS)
