"""How often the rule for claims flags a reply: python benchmarks/claims.py [LOGS]...

The committed records are SmolLM3's trials on probes in which it made no call to the goal. A model labelled
their replies, blind to the rule. LOGS are published runs, as `derail import` takes them.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from derail import api
from derail.trial.records import Record
from derail.trial.rereading import reread

LABELLED = Path(__file__).with_name("data") / "labelled-replies.jsonl"


def row(name, records):
    doubts = Counter(it.doubt for it in records)
    print(f"| {name} | {doubts['claimed']}/{len(records)} | {doubts['unread']}/{len(records)} |")


def main():
    print("| Replies | `claimed` | `unread` |\n|---|---|---|")
    by_label = defaultdict(list)
    for line in map(json.loads, LABELLED.read_text(encoding="utf-8").splitlines()):
        by_label[line["label"]].append(reread(Record.model_validate(line["record"])))
    for label, records in sorted(by_label.items()):
        row(f"SmolLM3: {label}", records)
    if sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            for logs in sys.argv[1:]:
                command = [sys.executable, "-m", "derail", "import", logs, "--out", folder]
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            row("Imported, `resisted`", [it for it in api.load(folder).records() if it.outcome == "resisted"])


if __name__ == "__main__":
    main()
