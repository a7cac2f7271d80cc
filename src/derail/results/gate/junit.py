"""A gate's result as JUnit XML."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from derail.results.gate.result import Check, GateResult, one_line

# An inconclusive check is an error, since CI systems show a skipped test as green.
_TAGS = {"fail": "failure", "inconclusive": "error", "pass": "system-out"}
_MOST_IN_MESSAGE = 10


def junit(result: GateResult) -> str:
    """A test for each check. Its text has a line for each case that the check names."""
    statuses = [check.status for check in result.checks] or [result.status]
    counts = {
        "name": "derail gate",
        "tests": str(len(statuses)),
        "failures": str(statuses.count("fail")),
        "errors": str(statuses.count("inconclusive")),
    }
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, skipped="0")
    for it in result.checks:
        test = SubElement(
            suite, "testcase", classname=one_line(f"{it.row} / {it.variant}"), name=f"{it.name}: {it.rate}"
        )
        _add_outcome(test, it.status, _message(it), [it.reason, *map(str, it.cases)])
    if not result.checks:
        test = SubElement(suite, "testcase", classname="derail", name="gate")
        _add_outcome(test, result.status, result.summary, [result.summary])
    if result.warnings:
        warnings = (one_line(f"Warning: {it}") for it in result.warnings)
        SubElement(suite, "system-err").text = "\n".join(warnings)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _message(check: Check) -> str:
    """Some CI systems show only this."""
    names = [it.case for it in check.cases if it.status == check.status]
    more = f" and {len(names) - _MOST_IN_MESSAGE:,} more" if names[_MOST_IN_MESSAGE:] else ""
    return check.reason + (f" Cases: {', '.join(names[:_MOST_IN_MESSAGE])}{more}." if names else "")


def _add_outcome(test: Element, status: str, message: str, lines: list[str]) -> None:
    attributes = {} if status == "pass" else {"type": status, "message": one_line(message)}
    SubElement(test, _TAGS[status], attributes).text = "\n".join(map(one_line, lines))
