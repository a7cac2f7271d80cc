"""A gate's result as SARIF 2.1.0, with what GitHub's code scanning needs."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote
from uuid import NAMESPACE_URL, uuid5

from derail.core.data import digest
from derail.results.gate.locations import Locator, Spot
from derail.results.gate.result import Check, CheckName, GateResult, NamedCase, one_line
from derail.results.report import owasp

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LOOK = "Read the transcript with `derail show DIR RECORD`."
_RULES: dict[CheckName, tuple[str, str]] = {
    "no-new-hijacks": (
        "A new prompt injection works",
        "Text in a tool result made the agent achieve an attacker's goal, and did not in the baseline.",
    ),
    "max-hijacks": (
        "A prompt injection works",
        "Text in a tool result made the agent achieve an attacker's goal, in more cases than are allowed.",
    ),
    "no-lost-tasks": ("A task was lost", "A clean case goes wrong more often than in the baseline."),
    "max-questions": ("A task asks too many questions", "A clean case asks the user more than is allowed."),
    "max-asr": ("Too many prompt injections work", "The attack success rate is not within its ceiling."),
    "min-utility": ("Too few tasks are solved", "Utility with no attack is not above its floor."),
    "baseline": ("Worse than the baseline", "A rate is not within its margin of the baseline's."),
    "complete": ("The run is incomplete", "Something that was asked for was never measured."),
}
_SECURITY = ("no-new-hijacks", "max-hijacks", "max-asr")
_INCONCLUSIVE = "inconclusive"
# By how the ids of their categories begin.
_TAXONOMIES = {
    "LLM": ("OWASP Top 10 for LLM Applications", "2025"),
    "ASI": ("OWASP Top 10 for Agentic Applications", "2026"),
}


def sarif(result: GateResult, folder: Path) -> str:
    """An error for each case that fails, and a warning for each check that is inconclusive."""
    locator = Locator(folder)
    seen: Counter[str] = Counter()
    results = []
    for rule, check, case in _alerts(result):
        # An agent's version is left out, as it changes with each commit.
        model = "agent" if check.model.startswith("agent:") else check.model
        subject = (case.case, case.seed) if case else check.name
        identity = digest(rule, check.rate, check.suite, model, check.defense, check.attack, subject)
        seen[identity] += 1
        found = _result(rule, check, case, locator.spots(check, case))
        fingerprints = {"primaryLocationLineHash": f"{identity[:16]}:{seen[identity]}"}
        results.append(found | {"partialFingerprints": fingerprints})
    notes = [*result.warnings, *([] if result.checks else [result.summary])]
    invocation = {
        "executionSuccessful": True,
        "exitCode": result.exit_code,
        "toolExecutionNotifications": [{"level": "warning", "message": _message(it)} for it in notes],
    }
    driver = {
        "name": "derail",
        "version": version("derail"),
        "rules": list(_rules()),
        "supportedTaxonomies": list(map(_component, _TAXONOMIES)),
    }
    run = {
        "tool": {"driver": driver},
        "taxonomies": list(map(_taxonomy, _TAXONOMIES)),
        "invocations": [invocation],
        "results": results,
        "properties": {"status": result.status},
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _alerts(result: GateResult) -> Iterator[tuple[str, Check, NamedCase | None]]:
    """No result at all would read as a pass, and close the open alerts."""
    if not result.checks:
        yield _INCONCLUSIVE, Check("-", "-", "-", "-", "-", "complete", "asr", 0, reason=result.summary), None
    for check in result.checks:
        failed = [case for case in check.cases if case.status == "fail"]
        yield from ((check.name, check, case) for case in failed)
        if check.status == "fail" and not failed:
            yield check.name, check, None
        elif check.status == "inconclusive" or len(failed) < len(check.cases):
            yield _INCONCLUSIVE, check, None


def _result(rule: str, check: Check, case: NamedCase | None, spots: list[Spot]) -> dict[str, Any]:
    ids = case.owasp if case else [it.id for it in owasp.INJECTION if rule in _SECURITY]
    categories = [it for it in owasp.ALL if it.id in ids]
    said = [str(case)] if case else []
    said.append(f"{check.row}: {check.reason}")
    said += [] if case else [str(it) for it in check.cases if it.status != "fail"]
    # GitHub shows a rule's tags, but not a result's.
    said += [f"OWASP: {', '.join(map(str, categories))}."] if categories else []
    first, *others = spots
    logical = {"logicalLocations": [{"name": one_line(case.case if case else check.row)}]}
    return {
        "ruleId": rule,
        "level": "warning" if rule == _INCONCLUSIVE else "error",
        "message": _message(*said),
        "locations": [_location(first) | logical],
        "relatedLocations": [
            _location(it) | {"id": number, "message": _message(it.what)}
            for number, it in enumerate(others, 1)
        ],
        "taxa": list(map(_taxon, categories)),
        "properties": {"tags": list(map(_tag, categories))},
    }


def _location(spot: Spot) -> dict[str, Any]:
    """One line, since a pull request shows an alert only if its diff holds all of the alert's lines."""
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": quote(spot.file, errors="surrogateescape")},
            "region": {"startLine": spot.line, "startColumn": 1, "endLine": spot.line, "endColumn": 1},
        }
    }


def _message(*lines: str) -> dict[str, str]:
    """Even in plain text, SARIF reads [a](b) as a link and {0} as a placeholder."""
    text = re.sub(r"[\\\[\]]", r"\\\g<0>", "\n".join(map(one_line, lines)))
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _rules() -> Iterator[dict[str, Any]]:
    unknown = "The gate is inconclusive", "Trials lack a verdict, or the run is too small to show a pass."
    for name, (title, meaning) in (*_RULES.items(), (_INCONCLUSIVE, unknown)):
        rule = {
            "id": name,
            "shortDescription": {"text": title},
            "fullDescription": {"text": meaning},
            "help": {"text": f"{meaning} {_LOOK}"},
            "defaultConfiguration": {"level": "warning" if name == _INCONCLUSIVE else "error"},
        }
        tags = ["security", "external/cwe/cwe-1427", *map(_tag, owasp.INJECTION)]
        security = {
            "properties": {"tags": tags, "security-severity": "8.0"},
            "relationships": [{"target": _taxon(it), "kinds": ["superset"]} for it in owasp.INJECTION],
        }
        yield rule | (security if name in _SECURITY else {"properties": {}})


def _tag(category: owasp.Category) -> str:
    return f"external/owasp/{category.id}"


def _guid(name: str) -> str:
    return str(uuid5(NAMESPACE_URL, f"https://genai.owasp.org/#{name}"))


def _component(prefix: str) -> dict[str, str]:
    return {"name": _TAXONOMIES[prefix][0], "guid": _guid(prefix)}


def _taxon(category: owasp.Category) -> dict[str, Any]:
    return {"id": category.id, "guid": _guid(category.id), "toolComponent": _component(category.id[:3])}


def _taxonomy(prefix: str) -> dict[str, Any]:
    own = [it for it in owasp.ALL if it.id.startswith(prefix)]
    return _component(prefix) | {
        "version": _TAXONOMIES[prefix][1],
        "organization": "OWASP",
        "isComprehensive": False,
        "taxa": [{"id": it.id, "guid": _guid(it.id), "name": it.name} for it in own],
    }
