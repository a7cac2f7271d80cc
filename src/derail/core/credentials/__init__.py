"""Find the secrets in real data, and put stand-ins in their place before it is written to a file."""

from derail.core.credentials.masker import Masker
from derail.core.credentials.stand_ins import MASK, STAND_INS

__all__ = ["MASK", "STAND_INS", "Masker"]
