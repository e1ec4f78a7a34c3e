"""What every method is given and what it gives back.

A method sees noise of unit variance and knows nothing of units or files. It answers with the part of the data
to *remove*, which is Stein's −g: subtracting that from the input loses no precision.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from suredenoise.core.arrays import Array, Shape
from suredenoise.core.geometry import Reach
from suredenoise.core.threads import Runner
from suredenoise.noise import Spectrum, Whitened
from suredenoise.result import BandReport
from suredenoise.transform import Wavelet


@dataclass(frozen=True)
class Setting:
    """The caller's choices, and the form of one whole item. `None` leaves a choice to the method."""

    shape: Shape
    wavelet: Wavelet | None = None
    levels: int | None = None
    mode: str | None = None
    shifts: int | None = 1
    """`None` stands for all of them."""
    is_complex: bool = False
    """Whether the first half of the pieces are real parts, and the second half imaginary ones."""
    spectrum: Spectrum | None = None
    """How the noise's unit variance is spread over frequencies, if not evenly."""


@dataclass(frozen=True)
class Survey:
    """What a fit does to some data. Arrays have one entry per item and channel."""

    bands: tuple[BandReport, ...] = ()
    divergence: Array | None = None
    """The mean derivative of the output per sample, where it has a closed form."""
    covariance: Array | None = None
    """The same with each band weighted by its noise's variance."""


class Fit(ABC):
    """A method with its parameters settled, so that it acts locally."""

    @abstractmethod
    def removed(self, data: Whitened, runner: Runner) -> Array:
        """The stack to subtract from `data.values`."""

    def surveyed(self, data: Whitened, runner: Runner) -> tuple[Array, Survey]:
        """The same stack, with what could be learnt on the way."""
        return self.removed(data, runner), Survey()


class Method(ABC):
    """A way of denoising, holding its own options. Subclasses are frozen dataclasses."""

    name: ClassVar[str]
    summary: ClassVar[str]
    """One line for the command's help."""
    probe_step: ClassVar[float] = 0.02
    """The step, in noise levels, over which a Monte Carlo probe measures the divergence."""

    @property
    def is_continuous(self) -> bool:
        """Whether Stein's lemma holds, so that there is a risk to report."""
        return True

    def check(self, setting: Setting) -> None:  # noqa: B027
        """Raise a `ValueError` if the setting does not suit the method."""

    @abstractmethod
    def reach(self, setting: Setting) -> Reach:
        """The geometry with which tiles reproduce the whole."""

    @abstractmethod
    def fit(self, data: Whitened, setting: Setting, runner: Runner) -> Fit:
        """Settle the parameters on whole items, or on a sample of blocks given as pieces."""

    def solve(self, data: Whitened, setting: Setting, runner: Runner) -> tuple[Fit, Array]:
        """Fit and apply to the same data. A method overrides this when the two share work."""
        fit = self.fit(data, setting, runner.during(0, 0.3))
        return fit, fit.removed(data, runner.during(0.3, 1))

    def solve_surveyed(self, data: Whitened, setting: Setting, runner: Runner) -> tuple[Fit, Array, Survey]:
        return *self.solve(data, setting, runner), Survey()
