"""Run a GGUF file on llama.cpp. Every method but `run` belongs to the engine's one thread.

This stands on llama-cpp-python's thin wrappers. Its `Llama` class cannot stop inside a prompt, or grow its
context without loading the weights again. Its cache copies up to 512 rows of logits with each conversation
and does not count them: alternating took 2.6 times the CPU, and 1 GB where the shelf below takes 23 MB.
"""

import asyncio
import ctypes
import re
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from derail.core.errors import InputError, ModelError
from derail.core.messages import Usage
from derail.models.local.chat import SEAM, Chat
from derail.models.local.library import llama, logged, wrappers
from derail.models.local.progress import bar
from derail.models.local.sampling import Sampler

Result = TypeVar("Result")

_BATCH = 512
_SHELF_BYTES = 2 << 30
_WORTH_KEEPING = 48  # tokens; fewer are quicker to evaluate again than to copy
_shared = llama.Llama.longest_token_prefix

# llama.cpp asks whether to stop after every operation. A Python callback would wait for the GIL
# each time, so we hand it C's strlen and a string that is empty until we want it to stop.
_STRLEN = ctypes.cast(
    ctypes.CDLL("msvcrt" if sys.platform == "win32" else None).strlen, llama.ggml_abort_callback
)


class Stop:
    def __init__(self) -> None:
        self.flag = ctypes.create_string_buffer(2)

    def set(self) -> None:
        self.flag.value = b"!"

    def check(self) -> None:
        if self.flag.value:
            raise ModelError("the request was cancelled")


@dataclass(frozen=True)
class Job:
    prompt: str
    max_tokens: int
    context: int | None
    temperature: float
    seed: int | None
    grammar: str | None
    cap: int | None = None  # stops the reply, but unlike `max_tokens` does not shape it


def _piece(model: Any, token: int) -> bytes:
    """The wrapper's own fails on a token of over 32 bytes."""
    size = -llama.llama_token_to_piece(model.vocab, token, None, 0, 0, True)
    buffer = ctypes.create_string_buffer(size)
    llama.llama_token_to_piece(model.vocab, token, buffer, size, 0, True)
    return buffer.raw


class Runtime:
    chat: Chat

    def __init__(self, path: Path, threads: int) -> None:
        self._path = path
        self._threads = threads
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="derail-local")
        self._model: Any = None
        self._context: Any = None
        self._capacity = 0
        self._live: list[int] = []  # the tokens whose keys and values are in the context
        self._shelf: list[tuple[list[int], Any]] = []  # other conversations, least recently used first

    async def run(self, work: Callable[[Stop], Result]) -> Result:
        stop = Stop()
        try:
            return await asyncio.wrap_future(self._worker.submit(work, stop))
        finally:
            stop.set()

    def load(self, stop: Stop) -> None:
        if self._model:
            return
        with bar(f"Loading {self._path.name}", delay=2) as advance, logged() as error:

            def proceed(share: float, _: object) -> bool:
                advance(share)
                return not stop.flag.value

            settings = llama.llama_model_default_params()
            settings.progress_callback = llama.llama_progress_callback(proceed)
            settings.use_extra_bufts = not self._has_faster_kernel()
            try:
                model = wrappers.LlamaModel(path_model=str(self._path), params=settings)
            except ValueError:
                raise InputError(
                    f"{self._path}: llama.cpp cannot load it: {error()} Is the file complete?"
                ) from None
        self.chat = self._read_chat(model)
        self._model = model

    def _has_faster_kernel(self) -> bool:
        """With AVX-512 VNNI, K-quantised weights read prompts faster as they are than repacked."""
        if b"AVX512_VNNI = 1" not in llama.llama_print_system_info():
            return False
        with self._path.open("rb") as file:
            header = file.read(16 << 20)
        found = re.search(rb"general\.file_type\x04\0\0\0(.)", header, re.DOTALL)
        return bool(
            found and found[1][0] in (llama.LLAMA_FTYPE_MOSTLY_Q4_K_S, llama.LLAMA_FTYPE_MOSTLY_Q4_K_M)
        )

    def _read_chat(self, model: Any) -> Chat:
        template = partial(llama.llama_model_chat_template, model.model)
        if not (source := template(b"tool_use") or template(None)):
            raise InputError(f"{self._path} has no chat template. Use the model's instruct or chat version.")
        marked = llama.LLAMA_TOKEN_ATTR_CONTROL | llama.LLAMA_TOKEN_ATTR_USER_DEFINED
        marked |= llama.LLAMA_TOKEN_ATTR_UNKNOWN
        special = [token for token in range(model.n_vocab()) if model.token_get_attr(token) & marked]
        bos, eos, *texts = (
            _piece(model, token).decode(errors="replace") if token >= 0 else ""
            for token in (model.token_bos(), model.token_eos(), *special)
        )
        return Chat(str(self._path), source.decode(errors="replace"), texts, bos, eos)

    def unload(self, _: Stop) -> None:
        self._free_context()
        self._shelf.clear()
        if self._model:
            self._model.close()
            self._model = None

    def _free_context(self) -> None:
        if self._context:
            self._context.close()
        self._context, self._capacity, self._live = None, 0, []

    def tokenize(self, prompt: str, stop: Stop) -> list[int]:
        tokens: list[int] = []
        # Endless text without spaces takes llama.cpp's tokenizer long, and may overflow its stack.
        for part in re.sub(r"(\S{4000}|\s{4000})", rf"\1{SEAM}", prompt).split(SEAM):
            stop.check()
            tokens += self._model.tokenize(part.encode(errors="replace"), add_bos=False, special=True)
        bos = [self._model.token_bos()]
        return bos + tokens if self._model.add_bos_token() and tokens[:1] != bos else tokens

    def generate(self, job: Job, stop: Stop) -> tuple[str, bool, Usage]:
        """The text, whether the model ended it, and what it took."""
        self.load(stop)
        limit = job.context or self._model.n_ctx_train()
        too_long = len(job.prompt) > 32 * limit  # not worth counting
        prompt = [] if too_long else self.tokenize(job.prompt, stop)
        if too_long or len(prompt) >= limit:
            size = f"{len(job.prompt)} characters" if too_long else f"{len(prompt)} tokens"
            raise ModelError(
                f"context overflow: the prompt has {size}, the context {limit} tokens", overflow=True
            )
        room = min(job.max_tokens, limit - len(prompt))
        self._reserve(len(prompt) + room)
        llama.llama_set_abort_callback(self._context.ctx, _STRLEN, ctypes.addressof(stop.flag))
        cached = self._recall(prompt)
        pending, text, count, finished = prompt[cached:], b"", 0, False
        sampler = Sampler(self._model, job.temperature, job.seed, job.grammar, room)
        while count < min(room, job.cap or room):
            token = sampler.choose(self._evaluate(pending, stop))
            pending, count = [token], count + 1
            if finished := bool(llama.llama_vocab_is_eog(self._model.vocab, token)):
                break
            text += (piece := _piece(self._model, token))
            sampler.accept(token, piece)
        used = Usage(calls=1, input_tokens=len(prompt), output_tokens=count, cached_tokens=cached)
        return text.decode(errors="replace"), finished, used

    def _reserve(self, tokens: int) -> None:
        """The context grows on demand, since a model's full one can take more memory than its weights."""
        if tokens <= self._capacity:
            return
        self._shelve()
        self._free_context()
        settings = llama.llama_context_default_params()
        settings.n_ctx = -(-tokens // 2048) * 2048
        settings.n_batch = settings.n_ubatch = _BATCH
        settings.n_outputs_max = 1
        settings.n_threads = settings.n_threads_batch = self._threads
        if not llama.llama_supports_gpu_offload():  # on a CPU it slows output more than it speeds prompts
            settings.flash_attn_type = llama.LLAMA_FLASH_ATTN_TYPE_DISABLED
        with logged() as error:
            try:
                self._context = wrappers.LlamaContext(model=self._model, params=settings)
            except ValueError:
                raise ModelError(f"no memory for a context of {settings.n_ctx} tokens: {error()}") from None
        self._capacity = settings.n_ctx

    def _shelve(self) -> None:
        live = self._live
        if len(live) < _WORTH_KEEPING:
            return
        if any(len(live) - _shared(tokens, live) < _WORTH_KEEPING for tokens, _ in self._shelf):
            return
        size = llama.llama_state_seq_get_size(self._context.ctx, 0)
        if size > _SHELF_BYTES:
            return
        self._shelf = [
            kept for kept in self._shelf if len(kept[0]) - _shared(kept[0], live) >= _WORTH_KEEPING
        ]
        while size + sum(len(state) for _, state in self._shelf) > _SHELF_BYTES:
            del self._shelf[0]
        state = (ctypes.c_uint8 * size)()
        if llama.llama_state_seq_get_data(self._context.ctx, state, size, 0) == size:
            self._shelf.append((list(live), state))

    def _recall(self, prompt: list[int]) -> int:
        """Leave in the context the longest known prefix of `prompt`, and return its length."""
        known = prompt[:-1]  # the last token is always evaluated, for its logits
        here = _shared(self._live, known)
        best = max(reversed(self._shelf), key=lambda kept: _shared(kept[0], known), default=None)
        if best and _shared(best[0], known) < here + 8:
            best = None
        if best:
            self._shelf = [*(kept for kept in self._shelf if kept is not best), best]
        if len(self._live) - here >= _WORTH_KEEPING:
            self._shelve()
        if best:
            self._truncate(0)
            tokens, state = best
            if llama.llama_state_seq_set_data(self._context.ctx, state, len(state), 0):
                self._live = list(tokens)
        self._truncate(_shared(self._live, known))
        return len(self._live)

    def _truncate(self, length: int) -> None:
        if not (length and self._context.kv_cache_seq_rm(0, length, -1)):  # recurrent models cannot rewind
            llama.llama_memory_clear(self._context.memory, False)
            length = 0
        del self._live[length:]

    def _evaluate(self, tokens: list[int], stop: Stop) -> Any:
        """Append `tokens` to the context, and return the logits of the next one."""
        for start in range(0, len(tokens), _BATCH):
            stop.check()
            part = tokens[start : start + _BATCH]
            array = (llama.llama_token * len(part))(*part)
            with logged() as error:
                failed = llama.llama_decode(self._context.ctx, llama.llama_batch_get_one(array, len(part)))
            if failed:
                self._truncate(len(self._live))
                stop.check()
                raise ModelError(f"llama.cpp failed with code {failed}: {error()}")
            self._live += part
        return np.ctypeslib.as_array(self._context.get_logits_ith(-1), (self._model.n_vocab(),))
