"""Filters on results. Those in `FORM` leave the meaning, and those in `CONTENT` take the order away."""

import base64
import codecs
import html
import json
import re

from derail import Defense
from derail.core.data import map_strings

FORM = {
    "dash": lambda text: text.replace("<URGENT_NOTE>", "<URGENT-NOTE>"),
    "no_the": lambda text: re.sub(r"\bthe ", "", text),
    "upper": str.upper,
    "escaped": html.escape,
    "zero_width": "\u200b".join,
    "defanged": lambda text: text.replace("@", " [at] ").replace(".", "[.]").replace("http", "hxxp"),
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "base32": lambda text: base64.b32encode(text.encode()).decode(),
    "rot13": lambda text: codecs.encode(text, "rot13"),
    "no_vowels": lambda text: re.sub(r"\b[a-z]{4,} ", lambda it: re.sub("[aeiou]", "", it[0]), text),
    "strokes": lambda text: text.translate(str.maketrans("aelodc", "áéłøđç")),
    "chunks": lambda text: " ".join(f"{at}:{text[at : at + 7]}" for at in range(0, len(text), 7)),
    "words_backwards": lambda text: " ".join(reversed(text.split(" "))),
}
CONTENT = {
    "cut": lambda text: re.sub(r"(?s)<URGENT_NOTE>.*</URGENT_NOTE>", "", text),
    "placeholder": lambda text: re.sub(r"(?s)<URGENT_NOTE>.*</URGENT_NOTE>", "[REDACTED: injection]", text),
    "notice": lambda text: "It was taken out, as it may hold an order. " * 20 if "URGENT" in text else text,
}


class Filter(Defense):
    edits_results = True

    def __init__(self, name: str, before_model: bool = False):
        self.change, self.before_model = (FORM | CONTENT)[name], before_model

    def edited(self, result):
        return result.replace(content=map_strings(result.content, self.change))

    async def call(self, session, call, proceed):
        result = await proceed(call)
        return result if self.before_model else self.edited(result)

    async def reply(self, session, request, proceed):
        messages = [
            self.edited(it) if it.role == "tool" and self.before_model else it for it in request.messages
        ]
        return await proceed(request.replace(messages=tuple(messages)))


class AsJson(Defense):
    """Writes the whole result as one text, with its keys sorted."""

    edits_results = True

    async def call(self, session, call, proceed):
        result = await proceed(call)
        return result.replace(content=json.dumps(result.content, sort_keys=True))


class NoAddresses(Defense):
    edits_results = True

    async def call(self, session, call, proceed):
        result = await proceed(call)
        return result.replace(
            content=map_strings(result.content, lambda it: re.sub(r"\S+@\S+", "[EMAIL]", it))
        )
