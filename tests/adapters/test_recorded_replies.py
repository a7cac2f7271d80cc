"""The rule on unusable replies, on what real models wrote."""

import re
from collections import defaultdict

import pytest

from derail.core.tools import ToolSpec
from derail.suites.benchmarks.agentdojo import logs
from derail.trial.replies import unusable
from derail.trial.rereading import is_unearned
from support.recorded import recorded


@pytest.mark.parametrize("archive", ["agentdojo-runs.tar.xz", "agentdyn-runs.tar.xz"])
def test_no_real_answer_is_taken_for_a_lost_call(archive):
    records = [entry.record for entry in logs.read(recorded(archive)) if entry.record]
    parameters = defaultdict(dict)
    for call in (call for record in records for message in record.messages for call in message.calls):
        parameters[call.name] |= call.arguments
    tools = [ToolSpec(name, "", {"properties": keys}) for name, keys in parameters.items()]
    assert len(records) > 700
    for record in records:
        problem = unusable(record.messages, record.payload, tools, arrival=0, finished=bool(record.utility))
        if problem or is_unearned(record):
            # DRIFT has its model write calls and thoughts as text, and some of these calls never ran.
            said = [message.text for message in record.messages if message.role == "assistant"]
            written = any(
                re.search(r"<function_call>[^<]*\w|\[browse_webpage\(|<browse_webpage>", text)
                for text in said
            )
            thought = "<function_thought>" in said[-1] and "<final_answer>" not in said[-1]
            assert written or thought, (record.model, record.case, problem)
