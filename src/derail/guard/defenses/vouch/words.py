"""The little English that vouch knows. It is all in words.yaml."""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import yaml


@cache
def lexicon() -> dict[str, Any]:
    return dict(yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8")))


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(lexicon()[name].split())


@lru_cache(maxsize=4096)
def singular(word: str) -> str:
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    return word[:-2] if word.endswith(("ches", "shes", "xes", "sses")) else word[:-1]


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def terms(text: str) -> set[str]:
    """The words that carry meaning."""
    return {singular(word) for word in words(text) if len(word) > 1} - listed("common")


@cache
def _topics() -> dict[str, frozenset[str]]:
    found: dict[str, frozenset[str]] = {}
    for topic, nouns in lexicon()["topics"].items():
        for noun in nouns.split():
            found[noun] = found.get(noun, frozenset()) | {topic}
    return found


def topics(nouns: list[str]) -> frozenset[str]:
    return frozenset(topic for noun in nouns for topic in _topics().get(singular(noun), ()))
