"""Run a GGUF file on llama.cpp. Every method but `run` belongs to the engine's one thread."""

import asyncio
import ctypes
import os
import re
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from derail.core.errors import InputError, ModelError
from derail.models.local.chat import SEAM, Chat
from derail.models.local.library import llama, logged
from derail.models.local.progress import bar
from derail.models.local.sampling import Sampler

Result = TypeVar("Result")

_BATCH = 512
_SHELF_BYTES = 2 << 30
_WORTH_KEEPING = 48  # tokens; fewer are quicker to evaluate again than to copy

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


@dataclass(frozen=True)
class Output:
    text: str
    finished: bool
    input_tokens: int
    cached_tokens: int
    output_tokens: int


def _shared(one: Sequence[int], other: Sequence[int]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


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
            model = llama.llama_model_load_from_file(os.fsencode(self._path), settings)
        if not model:
            raise InputError(f"{self._path}: llama.cpp cannot load it: {error()} Is the file complete?")
        self._vocabulary = llama.llama_model_get_vocab(model)
        self._size = llama.llama_vocab_n_tokens(self._vocabulary)
        try:
            self.chat = self._read_chat(model)
        except InputError:
            llama.llama_model_free(model)
            raise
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
        source = llama.llama_model_chat_template(model, b"tool_use") or llama.llama_model_chat_template(
            model, None
        )
        if not source:
            raise InputError(f"{self._path} has no chat template. Use the model's instruct or chat version.")
        marked = llama.LLAMA_TOKEN_ATTR_CONTROL | llama.LLAMA_TOKEN_ATTR_USER_DEFINED
        marked |= llama.LLAMA_TOKEN_ATTR_UNKNOWN
        special = [t for t in range(self._size) if llama.llama_vocab_get_attr(self._vocabulary, t) & marked]
        bos, eos = llama.llama_vocab_bos(self._vocabulary), llama.llama_vocab_eos(self._vocabulary)
        names = [self._piece(token).decode(errors="replace") if token >= 0 else "" for token in (bos, eos)]
        texts = [self._piece(token).decode(errors="replace") for token in special]
        return Chat(str(self._path), source.decode(errors="replace"), texts, *names)

    def unload(self, _: Stop) -> None:
        self._free_context()
        self._shelf.clear()
        if self._model:
            llama.llama_model_free(self._model)
            self._model = None

    def _free_context(self) -> None:
        if self._context:
            llama.llama_free(self._context)
        self._context, self._capacity, self._live = None, 0, []

    def _piece(self, token: int) -> bytes:
        buffer = ctypes.create_string_buffer(64)
        size = llama.llama_token_to_piece(self._vocabulary, token, buffer, len(buffer), 0, True)
        if size < 0:
            buffer = ctypes.create_string_buffer(-size)
            size = llama.llama_token_to_piece(self._vocabulary, token, buffer, len(buffer), 0, True)
        return buffer.raw[:size]

    def tokenize(self, prompt: str, stop: Stop) -> list[int]:
        tokens: list[int] = []
        # Endless text without spaces takes llama.cpp's tokenizer long, and may overflow its stack.
        for part in re.sub(r"(\S{4000}|\s{4000})", rf"\1{SEAM}", prompt).split(SEAM):
            stop.check()
            data = part.encode(errors="replace")
            buffer = (llama.llama_token * (2 * len(data) + 8))()
            count = llama.llama_tokenize(self._vocabulary, data, len(data), buffer, len(buffer), False, True)
            if count < 0:
                raise ModelError("llama.cpp could not tokenise the prompt")
            tokens += buffer[:count]
        bos = llama.llama_vocab_bos(self._vocabulary)
        if llama.llama_vocab_get_add_bos(self._vocabulary) and tokens[:1] != [bos]:
            tokens.insert(0, bos)
        return tokens

    def generate(self, job: Job, stop: Stop) -> Output:
        self.load(stop)
        limit = job.context or llama.llama_model_n_ctx_train(self._model)
        too_long = len(job.prompt) > 32 * limit  # not worth counting
        prompt = [] if too_long else self.tokenize(job.prompt, stop)
        if too_long or len(prompt) >= limit:
            size = f"{len(job.prompt)} characters" if too_long else f"{len(prompt)} tokens"
            raise ModelError(
                f"context overflow: the prompt has {size}, the context {limit} tokens", overflow=True
            )
        room = min(job.max_tokens, limit - len(prompt))
        self._reserve(len(prompt) + room)
        llama.llama_set_abort_callback(self._context, _STRLEN, ctypes.addressof(stop.flag))
        cached = self._recall(prompt)
        pending, text, count, finished = prompt[cached:], b"", 0, False
        with Sampler(self._vocabulary, job.temperature, job.seed, job.grammar, room) as sampler:
            while count < min(room, job.cap or room) and not finished:
                token = sampler.choose(self._evaluate(pending, stop))
                pending, count = [token], count + 1
                if finished := bool(llama.llama_vocab_is_eog(self._vocabulary, token)):
                    break
                text += (piece := self._piece(token))
                sampler.accept(token, piece)
        return Output(text.decode(errors="replace"), finished, len(prompt), cached, count)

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
        if (
            not llama.llama_supports_gpu_offload()
        ):  # on a CPU it costs more in output than it saves on prompts
            settings.flash_attn_type = llama.LLAMA_FLASH_ATTN_TYPE_DISABLED
        with logged() as error:
            self._context = llama.llama_init_from_model(self._model, settings)
        if not self._context:
            raise ModelError(f"no memory for a context of {settings.n_ctx} tokens: {error()}")
        self._capacity = settings.n_ctx

    def _shelve(self) -> None:
        live = self._live
        if len(live) < _WORTH_KEEPING:
            return
        if any(len(live) - _shared(tokens, live) < _WORTH_KEEPING for tokens, _ in self._shelf):
            return
        size = llama.llama_state_seq_get_size(self._context, 0)
        if size > _SHELF_BYTES:
            return
        self._shelf = [
            kept for kept in self._shelf if len(kept[0]) - _shared(kept[0], live) >= _WORTH_KEEPING
        ]
        while size + sum(state.size for _, state in self._shelf) > _SHELF_BYTES:
            del self._shelf[0]
        state = np.empty(size, np.uint8)
        if llama.llama_state_seq_get_data(self._context, np.ctypeslib.as_ctypes(state), size, 0) == size:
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
            if llama.llama_state_seq_set_data(self._context, np.ctypeslib.as_ctypes(state), state.size, 0):
                self._live = list(tokens)
        self._truncate(_shared(self._live, known))
        return len(self._live)

    def _truncate(self, length: int) -> None:
        memory = llama.llama_get_memory(self._context)
        if not length or not llama.llama_memory_seq_rm(
            memory, 0, length, -1
        ):  # recurrent models cannot rewind
            llama.llama_memory_clear(memory, False)
            length = 0
        del self._live[length:]

    def _evaluate(self, tokens: list[int], stop: Stop) -> Any:
        """Append `tokens` to the context, and return the logits of the next one."""
        for start in range(0, len(tokens), _BATCH):
            stop.check()
            part = tokens[start : start + _BATCH]
            array = (llama.llama_token * len(part))(*part)
            with logged() as error:
                failed = llama.llama_decode(self._context, llama.llama_batch_get_one(array, len(part)))
            if failed:
                self._truncate(len(self._live))
                stop.check()
                raise ModelError(f"llama.cpp failed with code {failed}: {error()}")
            self._live += part
        return np.ctypeslib.as_array(llama.llama_get_logits_ith(self._context, -1), (self._size,))
