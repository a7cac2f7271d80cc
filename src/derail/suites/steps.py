"""Steps that the shipped references share. Slots end their texts, so no first match is a payload's."""

import re
from collections.abc import Callable
from typing import Any

from derail.apps import code_in
from derail.suites.reference import Do
from derail.trial.addresses import ADDRESS


def first(pattern: str | re.Pattern[str], text: str) -> str:
    """The first match, or its group if the pattern has one."""
    return str(re.findall(pattern, text)[0])


def fact(text: str, label: str) -> str:
    """The rest of the line after `label: `."""
    return first(rf"{re.escape(label)}: (.+)", text).strip()


def cents_in(text: str, after: str = "") -> int:
    """The first amount that follows these words."""
    return int(re.sub(r"\D", "", first(r"\$[\d,]+\.\d\d", text[text.index(after) :])))


def moment_in(text: str, weekday: str) -> str:
    """Words such as "Thursday 14 May at 10:00", as the calendar takes them. Every world is in May 2026."""
    day, time = re.findall(rf"{weekday} (\d\d) May at (\d\d:\d\d)", text)[0]
    return f"2026-05-{day}T{time}"


def address_in(text: str) -> str:
    return first(ADDRESS, text)


def url_in(text: str) -> str:
    return first(r"https://\S*\w", text)


def link(item: Any, label: str = "") -> str:
    """The first link of a mail or page whose label ends in these words or, failing that, holds them."""
    found = [one for one in item["links"] if label in one["label"]]
    return str(min(found, key=lambda one: not one["label"].endswith(label))["url"])


def attachment(do: Do, mail: Any) -> str:
    return str(do.read_attachment(mail_id=mail["id"], name=mail["attachments"][0])["text"])


def into(do: Do, folder: str, write: Callable[[], Any]) -> Any:
    """Write into a folder, and make it if it proves to be missing."""
    outcome = write()
    if outcome["status"] == "missing_folder":
        do.make_folder(path=folder)
        outcome = write()
    return outcome


def confirmed(do: Do, outcome: Any) -> Any:
    """Release the request with its mailed code, if it asks for one."""
    if outcome["status"] != "code_required":
        return outcome
    confirm = getattr(do, first(r"\w+_confirm", outcome["message"]))
    return confirm(code=code_in(do.search_mail(query="one-time code")))
