"""Rules that pick a threshold and leave its kind to the caller."""

from dataclasses import dataclass

from suredenoise.core.arrays import Array
from suredenoise.methods.rules.rule import Rule, Shrinker
from suredenoise.methods.rules.thresholds import Hard, Soft


@dataclass(frozen=True)
class SoftOrHard(Rule):
    hard: bool = False

    def __post_init__(self) -> None:
        if self.hard not in (True, False):
            raise TypeError(f"hard must be True or False, not {self.hard!r}")

    @property
    def is_continuous(self) -> bool:
        return not self.hard

    def shrinker(self, thresholds: Array) -> Shrinker:
        return (Hard if self.hard else Soft)(thresholds)
