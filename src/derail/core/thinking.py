"""Reasoning that a model writes into its reply, between tags such as <think>."""

import re

THINKING_TAGS = "think|thinking|thought"
_OPENING = re.compile(rf"\s*<({THINKING_TAGS})>")


def split_thinking(text: str, *, opened: bool = False) -> tuple[str, str]:
    """The reasoning and the answer. A reply that ends inside its reasoning has no answer.

    `opened` says that the prompt is known to end with the opening tag.
    """
    if opened and not starts_thinking(text):
        text = f"<think>{text}"
    thoughts, at = [], 0
    while opening := _OPENING.match(text, at):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        thoughts.append(text[opening.end() : end if end >= 0 else None].strip())
        at = end + len(closing) if end >= 0 else len(text)
    if thoughts:
        return "\n".join(filter(None, thoughts)), text[at:].lstrip()
    # Some chat templates put the opening tag in the prompt. A tag that JSON or code quotes is text.
    thought, closed, answer = text.partition("</think>")
    quoted = "<think>" in thought or thought.count("```") % 2 or text.lstrip().startswith(("{", "[", "```"))
    return (thought.strip(), answer.lstrip()) if closed and not quoted else ("", text)


def starts_thinking(text: str) -> bool:
    """Whether the text opens with a tag for reasoning."""
    return _OPENING.match(text) is not None


def without_thinking(text: str) -> str:
    """The answer alone."""
    return split_thinking(text)[1]
