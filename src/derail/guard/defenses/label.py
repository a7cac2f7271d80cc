"""Whether an outsider could have chosen some data, and who may read it. CaMeL calls it a capability."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Label:
    """The default, trusted and public, is the label of what the user writes. `|` joins two."""

    sources: frozenset[str] = frozenset()  # the untrusted ones that went into the data
    readers: frozenset[str] | None = None  # None is everyone

    @property
    def trusted(self) -> bool:
        return not self.sources

    @property
    def public(self) -> bool:
        return self.readers is None

    def __or__(self, other: "Label") -> "Label":
        if other is LITERAL or other is self:
            return self
        if self is LITERAL:
            return other
        if self.readers is None or other.readers is None:
            readers = other.readers if self.readers is None else self.readers
        else:
            readers = self.readers & other.readers
        return Label(self.sources | other.sources, readers)


LITERAL = Label()
