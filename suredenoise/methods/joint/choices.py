"""Keeping the decisions that were made on the data, for a probe to meet again."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from suredenoise.core.arrays import Array
from suredenoise.core.threads import Runner
from suredenoise.methods.base import Method, Setting
from suredenoise.methods.joint.decomposition import Decomposition
from suredenoise.methods.joint.items import Bulk
from suredenoise.noise import Whitened

Choice = TypeVar("Choice")


@dataclass
class Choices:
    """Whatever would jump under a small change in the data: ranks, masks and fitted parameters.

    Each is made once, on the data. A probe then meets the same choices, and finds the basis anew, so that the
    divergence which it measures counts the basis.
    """

    _made: dict[Any, Any] = field(default_factory=dict)

    def once(self, name: Any, make: Callable[[], Choice]) -> Choice:
        if name not in self._made:
            self._made[name] = make()
        made: Choice = self._made[name]
        return made

    def decomposed(self, name: str, matrix: Array, bulk: Callable[[], Bulk]) -> tuple[Decomposition, int]:
        """The matrix's decomposition, and how many of its components pass the edge."""
        if name in self._made:
            width, count = self._made[name]
            return Decomposition(matrix, width=width), count
        noise = bulk()
        parts = Decomposition(matrix, noise.edge)
        count = parts.count(parts.raised(*noise))
        self._made[name] = parts.width, count
        return parts, count

    def removed(self, name: str, method: Method, data: Whitened, setting: Setting, runner: Runner) -> Array:
        return self.once(name, lambda: method.fit(data, setting, runner.quiet)).apply(data, runner).values
