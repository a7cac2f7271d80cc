import json

from derail.cli import flags
from derail.results.report.rows import FORMAT
from derail.results.store import Store


def command(folder: flags.Folder) -> None:
    """Print one JSON line per record."""
    with Store(folder) as store:
        for row, record in store.records(controls=True):
            fields = record.model_dump(mode="json", exclude={"tape"})
            print(
                json.dumps({"format": FORMAT, "variant": row.variant, **fields, "censored": record.censored})
            )
