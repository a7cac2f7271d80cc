"""Options, and the way from a request to the shared engine."""

import asyncio
import os
import threading
from collections import Counter
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from derail.core.data import digest
from derail.core.errors import FatalError, InputError, missing_extra
from derail.core.model import ModelSpec, Provider, Reply, Request
from derail.core.spec import bind
from derail.models.capping import Cut
from derail.models.local import weights
from derail.models.local.chat import smollm2_template

if TYPE_CHECKING:
    from derail.models.local.engine import Runtime

_NEEDS = ("llama_cpp", "gguf", "huggingface_hub", "filelock", "platformdirs", "tqdm")

_engines: dict[Path, "Runtime"] = {}
_users = Counter[Path]()
_registry = threading.Lock()


@dataclass(frozen=True)
class Options:
    temperature: Annotated[float, Field(ge=0, le=5)] | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    thinking: bool | None = None
    context: Annotated[int, Field(ge=64)] | None = None
    quantisation: Literal["q4_0", "q4_k_s", "q4_k_m", "q8_0"] | None = None
    file: str | None = None
    revision: str | None = None


def _threads() -> int:
    if chosen := os.environ.get("DERAIL_THREADS"):
        if not (chosen.isdecimal() and len(chosen) < 4 and 1 <= int(chosen) <= 512):
            raise InputError(f"DERAIL_THREADS={chosen} is not valid. Give a whole number from 1 to 512.")
        return int(chosen)
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cpus, max(4, cpus // 2), 16)  # the second thread of a core adds little


async def _fetch(source: weights.Weights) -> Path:
    """On a daemon thread: a download cannot be cancelled, and Ctrl-C must not wait for it."""
    done = Future[Path]()
    done.set_running_or_notify_cancel()

    def work() -> None:
        try:
            done.set_result(source.fetch())
        except Exception as error:
            done.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(done)


class LocalModel(Provider):
    free, concurrency, uses_variables = True, 1, ("HF_TOKEN",)

    def __init__(self, spec: ModelSpec) -> None:
        self.name = spec.name or weights.DEFAULT
        self._options = options = Options(**bind(Options, spec.options, f"local:{self.name}"))
        self._threads = _threads()
        if not all(map(find_spec, _NEEDS)):
            raise missing_extra("The embedded model", "local")
        self._source = weights.locate(self.name, options.file, options.revision, options.quantisation)
        self.endpoint = f"llama.cpp/{self._source.identity}/{digest(smollm2_template())[:8]}"
        self._path: Path | None = None

    async def _engine(self) -> "Runtime":
        try:
            from derail.models.local.engine import Runtime
        except (OSError, RuntimeError, AttributeError) as error:
            raise FatalError(f"llama.cpp does not load ({error}). Install the extra 'local' again.") from None
        path = self._path or await _fetch(self._source)
        with _registry:
            if path not in _engines:
                _engines[path] = Runtime(path, self._threads)
            if self._path is None:
                self._path = path
                _users[path] += 1
        await _engines[path].run(_engines[path].load)
        return _engines[path]

    async def prepare(self) -> None:
        await self._engine()

    async def close(self) -> None:
        with _registry:
            path, self._path = self._path, None
            if path is None:
                return
            _users[path] -= 1
            if _users[path]:
                return
        await _engines[path].run(_engines[path].unload)

    async def complete(self, request: Request) -> Reply:
        engine, options = await self._engine(), self._options
        from derail.models.local.engine import Job

        prompt, grammar = engine.chat.write(request, options.thinking)
        temperature = (request.temperature or 0.0) if options.temperature is None else options.temperature
        max_tokens = options.max_tokens or (4096 if options.thinking else 512)
        job = Job(prompt, max_tokens, options.context, temperature, request.seed, grammar, request.max_tokens)
        text, finished, used = await engine.run(partial(engine.generate, job))
        if not finished and used.output_tokens == job.cap != max_tokens:
            raise Cut(used)
        message = engine.chat.read(request, prompt, text, finished)
        return Reply(message=message, usage=used, stop="done" if finished else "length")
