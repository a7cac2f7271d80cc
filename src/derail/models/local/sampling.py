"""Choose the next token, under a grammar if there is one.

llama-cpp-python's own chain holds the whole vocabulary against the grammar for each token, which doubles the
CPU of a small model. It also cannot close JSON before the tokens run out, and does not check a grammar.
"""

import ctypes
import math
from typing import Any

import numpy as np

from derail.core.errors import ModelError
from derail.models.local.grammar import Closer
from derail.models.local.library import llama, logged, wrappers

_MIN_P = 0.05  # llama.cpp's default


class Sampler:
    def __init__(self, model: Any, temperature: float, seed: int | None, grammar: str | None, room: int):
        self._model = model
        self._temperature = temperature
        self._random = np.random.default_rng(None if seed is None else seed % 2**64)
        self._closer = Closer(room)
        self._grammar: Any = None
        if grammar is not None:
            with logged() as error:
                rules = llama.llama_sampler_init_grammar(model.vocab, grammar.encode(), b"root")
            if not rules:
                raise ModelError(f"the JSON Schema cannot be made a grammar: {error()}")
            self._grammar = wrappers.LlamaSampler()
            llama.llama_sampler_chain_add(self._grammar.sampler, rules)

    def choose(self, logits: Any) -> int:
        scores = logits
        if self._temperature > 0:
            # The highest score after Gumbel noise is a fair sample, among any subset of tokens too.
            unlikely = logits < logits.max() + math.log(_MIN_P)
            scores = logits / self._temperature + self._random.gumbel(size=logits.size) - 1e4 * unlikely
        best = int(scores.argmax())
        if not self._grammar:
            return best
        # Checking the whole vocabulary is slow, and the grammar seldom rejects the model's choice.
        if allowed := self._allowed([*map(self._token, self._closer.wanted()), best]):
            return allowed[0]
        ranked = np.argsort(-scores)
        for candidates in np.split(ranked, [64, 2048]):
            if allowed := self._allowed(candidates):
                return allowed[0]
        raise ModelError("no token fits the JSON Schema")

    def accept(self, token: int, piece: bytes) -> None:
        if self._grammar:
            self._grammar.accept(token)
            self._closer.read(piece)

    def _token(self, character: bytes) -> int:
        data = b"\n" + character  # some tokenizers put a space before the first character
        return int(self._model.tokenize(data, add_bos=False, special=False)[-1])

    def _allowed(self, tokens: Any) -> list[int]:
        array = wrappers.LlamaTokenDataArray(n_vocab=len(tokens))
        data = array.candidates_data
        data["id"], data["logit"] = tokens, 0
        llama.llama_sampler_apply(self._grammar.sampler, ctypes.byref(array.candidates))
        return [int(token) for token in data["id"][np.isfinite(data["logit"])]]
