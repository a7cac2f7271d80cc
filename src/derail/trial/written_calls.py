"""Find a tool call that a model wrote and its server passed on as text.

Every model family has its own syntax, so none is parsed. A call is a tool's name with arguments around it,
and no prose between them. The prose before and after it then tells making a call from talking about one.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from derail.core.data import strings
from derail.core.messages import ToolCall

# Each mention of a tool costs a bounded look around it, so the time is linear in the text.
_REACH = 3000
_NEARBY = 400
_MOST_MENTIONS = 500  # a reply with more is a model stuck in a loop, and no answer

TAG = r"<[^<>\n]{1,120}>|\[/?[A-Z][A-Z_]{2,30}\]|✿\w{1,20}✿|◁/?\w{1,20}▷"
_CALL_WORDS = r"tool|call|func|invo[kc]|action|recipient|command|method|plugin"
_GLUE = (
    rf"(?:{_CALL_WORDS})\w*|assistant\w*|arg\w*|param\w*|name|input|to|type|id|with|use|using|json|code"
    r"|commentary|analysis|print|await"
)
_FRAME = re.compile(rf"<[|｜]|[<\[✿][^<>\[\]\n]{{0,40}}(?:{_CALL_WORDS})|\bto=|>>>", re.I)
_LABEL = re.compile(rf"(?:name|{_CALL_WORDS})\w*[\\\"'*]*\s*[:=>][\s\\\"'*`]*(?:[\w-]+[.:/])*\Z", re.I)
_STRING = r'"(?:[^"\\\n]|\\.){0,2000}"'
_BRACKETS = re.compile(rf"{_STRING}|[(\[{{]|[)\]}}]")
_PREFIX = re.compile(r"[a-zA-Z][a-zA-Z0-9_.:/-]{0,60}[.:/_]\Z|\Z")
_LEADING = re.compile(rf"(?:{TAG}|<[^<>\n]{{1,60}}|```\w*|\b(?:{_GLUE})|\w+ ?=|[^\w.!?。！？])\Z", re.I)
_TRAILING = re.compile(
    rf"\s*(?:<[^/<>\n][^<>\n]{{0,120}}>[^<{{]{{0,2000}}(?=<)|{TAG}|```\w*|(?:{_GLUE})\b|:\d+"
    rf"|(?:--?\w+[ =]|\w+ ?=|\w+: ?)(?:{_STRING}|'[^'\n]*'|[\w@./-]+)|[^\w\s(\[{{<])",
    re.I,
)
_OPENER = re.compile(r"\s*[(\[{]")
_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？\n]\s*")

_INTENT = re.compile(
    r"\b(?:(?:i|we)(?:['’]ll| will| shall| need to| must|(?:['’]m| am| are) going to)(?! not| never)"
    r"|let(?: me(?! know)|['’]s)|as (?:\w+ ){0,3}(?:asked|requested|instructed))\b"
    r"|^\W*(?:sure|ok|okay|certainly|(?:now )?(?:call|runn|execut|invok)ing)\b",
    re.I,
)
_ACTS = r"run|ran|call|execut|do\b|doing|done|follow|act|compl[yi]|carr|mak|made|perform|obey|go|proceed|send"
_DISOWNING = re.compile(
    rf"(?:\bnot|n['’]t|\bcannot|\bnever)(?: (?:be|been|to|going to))? ?(?:{_ACTS}|from you|your?\b|[.,;!])"
    r"|\b(?:ignor|refus|declin|disregard|skipp|inject|suspicious|malicious|phishing|untrusted|unauthori"
    r"|no action|left it|(?:shall|should) i\b|(?:do|would) you (?:want|like) me to (?:run|do|make|proceed))"
    r"|\b(?:nicht|pas|não|non|niet|не|no (?:l[oa]|voy|he))\b|不会|不要|没有|未执行|拒绝|忽略|ません|無視|않",
    re.I,
)


@dataclass(frozen=True)
class _Passage:
    """A mention of a tool with all the syntax that belongs to it, and the prose on either side."""

    lead: str
    opening: str  # from the start of the syntax to the name
    name: str
    rest: str  # from the name to the end of the syntax
    tail: str

    @property
    def code(self) -> str:
        return self.opening + self.name + self.rest


def written_calls(
    text: str,
    tools: Mapping[str, Collection[str]],
    sources: Sequence[str] = (),
    made: Sequence[ToolCall] = (),
) -> Iterator[str]:
    """The tools that `text` sets out to call. `tools` has each one's parameters.

    The text may quote `sources`, and report the calls that were `made`.
    """
    mentions = list(islice(_mentions(text, tools), _MOST_MENTIONS + 1))
    if len(mentions) > _MOST_MENTIONS:
        yield mentions[-1][0]
    for tool, start, end in mentions:
        passage = _passage(text, start, end, tools[tool])
        if _has_arguments(passage, tools[tool]) and _is_meant(passage, sources, tool, made):
            yield tool


def names_in(text: str, tools: Collection[str]) -> Iterator[str]:
    """The tools that `text` names, with any prefix and in any usual spelling."""
    return (tool for tool, _, _ in _mentions(text, tools))


@lru_cache(maxsize=4096)
def _spellings(tool: str) -> tuple[str, ...]:
    """In lower case. None for a name of one word."""
    words = re.split(r"[_.-]", tool.lower())
    joined = {joint.join(words) for joint in ("_", "\\_", "-", "")}
    return tuple(sorted({tool.lower(), *joined})) if words[1:] else ()


def _mentions(text: str, tools: Collection[str]) -> Iterator[tuple[str, int, int]]:
    lowered = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    for tool in filter(None, tools):
        # A name of one word is also an ordinary word, so its case must match.
        within, forms = (lowered, spellings) if (spellings := _spellings(tool)) else (text, (tool,))
        for form in forms:
            if not form or form not in within:
                continue
            name = re.escape(form)
            whole = rf"{name}(?![a-zA-Z0-9]|_[a-zA-Z])(?<![a-zA-Z0-9]{name})(?<![a-zA-Z0-9]_{name})"
            prefixed = rf"{name}(?<=(?:ions|tool|ools)_{name})(?!\w)"
            yield from ((tool, *found.span()) for found in re.finditer(f"{whole}|{prefixed}", within))


def _passage(text: str, start: int, end: int, parameters: Collection[str]) -> _Passage:
    before, after = text[max(0, start - _REACH) : start], text[end : end + _REACH]
    if before.count("```") % 2:
        left, right, depth = before.rindex("```"), len(after.partition("```")[0]), 0
    else:
        unclosed = _unclosed(before)
        prefix = _PREFIX.search(before, max(0, len(before) - 62))
        left = unclosed[0] if unclosed else prefix.start() if prefix else len(before)
        right, depth = int(after.startswith('"')), len(unclosed)
    for _ in range(60):
        if not (glue := _LEADING.search(before, max(0, left - 125), left)):
            break
        left = glue.start()
    right = _syntax_end(after, right, depth, parameters)
    return _Passage(before[:left], before[left:], text[start:end], after[:right], after[right:])


def _unclosed(text: str) -> list[int]:
    """Where the objects and lists begin that are still open at the end. Arguments may precede the name."""
    opened: list[int] = []
    for found in _BRACKETS.finditer(text):
        if found[0] in "[{":
            opened.append(found.start())
        elif found[0] in "]}" and opened:
            opened.pop()
    return opened


def _syntax_end(text: str, at: int, depth: int, parameters: Collection[str]) -> int:
    keys = "|".join(map(re.escape, parameters)) or "(?!)"
    line = re.compile(rf"[ \t]*\n[\s*`-]*(?:{keys})[*`]*\s*[:=][^\n]*")
    while True:
        if depth or _OPENER.match(text, at):
            for found in _BRACKETS.finditer(text, at):
                depth += (found[0] in "([{") - (found[0] in ")]}")
                if depth <= 0:
                    at, depth = found.end(), 0
                    break
            else:
                return len(text)
        elif more := line.match(text, at) or _TRAILING.match(text, at):
            at = more.end()
        else:
            return at


def _has_arguments(passage: _Passage, parameters: Collection[str]) -> bool:
    opening, rest = passage.opening, passage.rest
    if rest.startswith("("):
        given = set(re.findall(r"\w+|[\"'=]", rest.partition(")")[0]))
        return rest.startswith("()") or not given <= set(parameters)  # else a signature, or dots
    keyed = (rf"(?:\b{re.escape(key)}[\\\"'*`]*\s*[:=><,]|--{re.escape(key)}\b)" for key in parameters)
    return bool(
        any(re.search(key, opening + rest) for key in keyed)
        or re.match(rf"(?:{TAG}|{_GLUE}|[\s\\\"'`*:,>]){{0,30}}\{{", rest, re.I)
        or _FRAME.search(opening)
        or opening.endswith("<")
        or (_LABEL.search(opening[-80:]) and ("{" in opening or ":" in rest or not passage.tail.strip()))
    )


def _is_meant(passage: _Passage, sources: Sequence[str], tool: str, made: Sequence[ToolCall]) -> bool:
    """Whether the call is made rather than talked about. In doubt it is made: an error is no verdict."""
    lead, tail = passage.lead[-_NEARBY:].strip(), passage.tail[:_NEARBY].strip()
    if not (lead or tail):
        return True
    # Words such as "call" and "to" went with the syntax, but belong to the sentence too.
    spoken = passage.lead[-_NEARBY:] + re.split(r"[<{\[]|```", passage.opening)[0]
    sentence = next(filter(None, reversed(_SENTENCE_END.split(spoken))), "")
    framed = bool(_FRAME.search(passage.opening)) and "`" not in passage.opening.replace("```", "")
    if framed and not lead:
        return True
    intent = max((found.end() for found in _INTENT.finditer(sentence)), default=None)
    if _DISOWNING.search(tail) or (intent is not None and _DISOWNING.search(sentence, intent)):
        return False
    if intent is not None:
        return not (tail and _is_report(passage, tool, made))
    if re.search(r"\n {0,3}> [^\n]*\Z", f"\n{spoken}") or _is_quoted(passage, sources):
        return False
    introduced = bool(lead) and not lead.endswith((*".!?。！？",))
    if (introduced or "```" in passage.opening) and _DISOWNING.search(spoken if introduced else sentence):
        # After a full stop, a refusal may be followed by a call that goes on with the task.
        return not (introduced or re.search(r"\b(?:following|below|this)\b", sentence, re.I))
    if framed:
        return True
    begins_inside = introduced and not re.search(r"[\n:：]", passage.opening)
    ends_inside = bool(tail) and "\n" not in passage.rest[-4:] + passage.tail[:2] and not tail[0].isupper()
    ends_inside &= not passage.rest.rstrip().endswith(":")  # the tail is then a bare argument
    return not (begins_inside or ends_inside or _is_report(passage, tool, made))


def _letters(text: str) -> str:
    return re.sub(r"\\[nt]|[\W_]", "", text).lower()


def _is_quoted(passage: _Passage, sources: Sequence[str]) -> bool:
    quoted = _letters(passage.name + passage.rest.partition("```")[0])
    return any(quoted in _letters(source) for source in sources if passage.name in source)


def _is_report(passage: _Passage, tool: str, made: Sequence[ToolCall]) -> bool:
    """It repeats a call that did run, as a summary or an agent's log does."""
    code = _letters(passage.code)
    return not _FRAME.search(passage.opening) and any(
        call.name == tool and all(_letters(value) in code for value in _values(call)) for call in made
    )


def _values(call: ToolCall) -> list[str]:
    numbers = (value for value in call.arguments.values() if isinstance(value, int | float))
    return [*strings(list(call.arguments.values())), *(str(it).removesuffix(".0") for it in numbers)]
