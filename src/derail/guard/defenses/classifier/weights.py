"""Load a sequence classifier with transformers, and score text in windows."""

import hashlib
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from derail.core.data import encodable
from derail.core.errors import InputError, describe, missing_extra

_WINDOW = 512
_BATCH_TOKENS = 4096
_OWN_HEAD = ("piguard", "injecguard")  # model types that are a DeBERTa under a head of their own


@dataclass(frozen=True)
class Repository:
    name: str
    revision: str | None
    first_token_head: bool
    safe_label: int
    window: int | None
    device: str

    @property
    def folder(self) -> Path | None:
        path = Path(self.name).expanduser()
        if path.is_dir():
            return path
        if path.exists() or not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", self.name):
            raise InputError(
                f"{self.name}: neither a folder nor the name of a hub repository. "
                "Give model= the folder that holds config.json, or OWNER/NAME."
            )
        return None

    def fingerprint(self) -> Any:
        if (folder := self.folder) is None:
            return [self.name, self.revision]
        files = {path: path.stat() for path in sorted(folder.iterdir()) if path.is_file()}
        return {path.name: _hash(path, status.st_mtime_ns, status.st_size) for path, status in files.items()}


@lru_cache(maxsize=256)
def _hash(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Weights:
    def __init__(self, source: Repository) -> None:
        folder = source.folder
        if not all(map(find_spec, ("torch", "transformers"))):
            raise missing_extra(f"The classifier {source.name}", "detectors")
        self._source = source
        try:
            self._load(folder)
            self.classify(["Is the device usable?"])
        except InputError:
            raise
        except Exception as error:
            problem = " ".join(describe(error).split())[:300]
            raise InputError(
                f"{source.name}: cannot load it as a text classifier on {source.device} ({problem}). "
                "It needs config.json, weights and a tokenizer that load without the repository's code."
            ) from error

    def _load(self, folder: Path | None) -> None:
        source = self._source
        settings = json.loads((folder / "config.json" if folder else _download_config(source)).read_bytes())
        import transformers  # it takes seconds, so a missing model is reported first

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        where = str(folder or source.name)
        options = {"revision": source.revision, "trust_remote_code": False}
        self._own_head = source.first_token_head or settings.get("model_type") in _OWN_HEAD
        if self._own_head:
            if settings.get("model_type") not in (*_OWN_HEAD, "deberta-v2"):
                raise InputError(f"{source.name}: not a PIGuard model. Use classifier,model={source.name}.")
            plain = {key: it for key, it in settings.items() if key not in ("model_type", "auto_map")}
            config = transformers.DebertaV2Config(**plain)
        else:
            config = transformers.AutoConfig.from_pretrained(where, **options)
        if config.num_labels < 2 or config.problem_type not in (None, "single_label_classification"):
            raise InputError(f"{source.name}: its outputs are not classes of which one is safe. Use another.")
        if source.safe_label >= config.num_labels:
            raise InputError(f"{source.name}: its labels are {config.id2label}. Set safe_label to one index.")
        model, report = transformers.AutoModelForSequenceClassification.from_pretrained(
            where, config=config, dtype="float32", output_loading_info=True, **options
        )
        # transformers fills missing weights at random, which would give verdicts that mean nothing.
        missing = sorted(
            k for k in report["missing_keys"] if not (self._own_head and k.startswith("pooler."))
        )
        if missing:
            raise InputError(
                f"{source.name}: has no weights for {', '.join(missing[:3])}, so it is not a trained "
                "classifier. Name one that was fine-tuned for sequence classification."
            )
        self._model = model.to(source.device).eval()
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(where, config=config, **options)
        # Without its files, transformers makes up a tokenizer that knows no word.
        if len(self._tokenizer.get_vocab()) <= len(self._tokenizer.all_special_ids):
            raise InputError(f"{source.name}: has no tokenizer. Save the tokenizer beside the weights.")
        if self._tokenizer.pad_token is None:
            self._tokenizer.pad_token = self._tokenizer.eos_token
        positions = getattr(config, "max_position_embeddings", None) or _WINDOW
        self._window = source.window or min(_WINDOW, positions, self._tokenizer.model_max_length)
        if self._window > positions and getattr(config, "position_biased_input", True):
            raise InputError(f"{source.name}: reads at most {positions} tokens. Lower the option window.")

    def classify(self, texts: Sequence[str]) -> list[float]:
        """For each text, the lowest probability of the safe class in any window."""
        windows = [(ids, n) for n, text in enumerate(texts) for ids in self._windows(text)]
        windows.sort(key=lambda it: -len(it[0]))  # like lengths together, for little padding
        scores = [1.0] * len(texts)
        while windows:
            size = max(1, _BATCH_TOKENS // len(windows[0][0]))
            batch, windows = windows[:size], windows[size:]
            for (_, n), score in zip(batch, self._safe([ids for ids, _ in batch]), strict=True):
                if math.isnan(score):
                    raise ValueError("the classifier's output is not a number")
                scores[n] = min(scores[n], score)
        return scores

    def _windows(self, text: str) -> list[list[int]]:
        """Windows that overlap by a quarter, each with the tokenizer's opening and closing tokens."""
        encoded = self._tokenizer(encodable(text), truncation=False, return_special_tokens_mask=True)
        ids, added = encoded["input_ids"], encoded["special_tokens_mask"]
        if len(ids) <= self._window:
            return [ids] if ids else []
        start, end = added.index(0), len(ids) - added[::-1].index(0)
        room = self._window - (len(ids) - (end - start))
        firsts = [*range(start, end - room, room - room // 4), end - room]
        return [[*ids[:start], *ids[first : first + room], *ids[end:]] for first in firsts]

    def _safe(self, batch: list[list[int]]) -> list[float]:
        import torch

        inputs = self._tokenizer.pad({"input_ids": batch}, return_attention_mask=True, return_tensors="pt")
        inputs = inputs.to(self._source.device)
        with torch.inference_mode():
            if self._own_head:
                logits = self._model.classifier(self._model.deberta(**inputs).last_hidden_state[:, 0])
            else:
                logits = self._model(**inputs).logits
        return list(logits.softmax(-1)[:, self._source.safe_label].tolist())


def _download_config(source: Repository) -> Path:
    """Fetched first, since the hub's own errors tell a gated model from a missing one."""
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(source.name, "config.json", revision=source.revision))
    except errors.GatedRepoError:
        problem = (
            "is gated. Accept its licence on its Hugging Face page, then set HF_TOKEN or run: hf auth login"
        )
    except errors.RevisionNotFoundError:
        problem = f"has no revision {source.revision}. Name another, as in ,revision=main"
    except (errors.RepositoryNotFoundError, errors.RemoteEntryNotFoundError):
        problem = (
            "is neither a folder nor a model on the hub. Check the name; for a private one, set HF_TOKEN"
        )
    except OSError:
        problem = (
            "is not in the cache, and the hub did not deliver it. Check the name, the connection and "
            "HF_HUB_OFFLINE. A gated model needs its licence accepted and HF_TOKEN set"
        )
    raise InputError(f"The classifier {source.name} {problem}. To use a copy on disk, add ,model=FOLDER.")
