"""The report as one HTML file that needs no network.

Users' and models' text enters the file only as compressed, base64-encoded JSON, and the page's script puts
it only into text nodes. The content security policy admits that script and style by hash, and nothing else.
"""

import gzip
import re
from base64 import b64encode
from graphlib import TopologicalSorter
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

from pydantic_core import to_json

from derail.results.report.html.data import overview
from derail.results.report.html.records import Shelf
from derail.results.store import Store

_STYLES = ("base", "tables", "cases", "transcript", "narrow", "print")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+\.js)";\n', re.MULTILINE)


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _script() -> str:
    """The page's modules as one, each after those that it imports. So their names must differ."""
    modules = files(__name__).joinpath("js").iterdir()
    sources = dict(sorted((it.name, _asset(f"js/{it.name}")) for it in modules if it.name.endswith(".js")))
    order = TopologicalSorter({name: _IMPORT.findall(text) for name, text in sources.items()}).static_order()
    return "\n".join(_IMPORT.sub("", sources[name]) for name in order)


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _block(name: str, value: Any) -> str:
    packed = b64encode(gzip.compress(to_json(value, inf_nan_mode="null"), 6, mtime=0)).decode()
    return f'<script type="application/octet-stream" id="data-{name}">{packed}</script>'


def page(store: Store, *, as_matrix: bool | None = None, redact: bool = False) -> str:
    shelf = Shelf(store, redact=redact)
    blocks = [_block(str(number), batch) for number, batch in enumerate(shelf.batches())]
    summary = _block("overview", overview(store, shelf, as_matrix=as_matrix))
    style = "".join(_asset(f"css/{name}.css") for name in _STYLES)
    library = f"/*\n{_asset('vendor/LICENSE.txt')}*/\n{_asset('vendor/chart.umd.min.js')}"
    script = _script()
    policy = (
        f"default-src 'none'; script-src {_hash(library)} {_hash(script)}; style-src {_hash(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    parts = {"policy": policy, "style": style, "data": "\n".join(blocks), "library": library}
    return Template(_asset("page.html")).substitute(parts, script=script, overview=summary)
