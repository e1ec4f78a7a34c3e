"""What every method is given and what it gives back.

A method sees noise of unit variance and knows nothing of units or files. It answers with the part of the data
to *remove*, which is Stein's −g: subtracting that from the input loses no precision.
"""

import weakref
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from suredenoise.core.arrays import Array, Shape
from suredenoise.core.geometry import Reach
from suredenoise.core.threads import Runner
from suredenoise.noise import Spectrum, Whitened
from suredenoise.result import BandReport, Components
from suredenoise.transform import Transform, Wavelet

Work = TypeVar("Work")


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


def noise_like(data: Whitened, setting: Setting, white: Array) -> Array:
    """Noise with the data's spectrum and local variance, made from a stack of unit white noise."""
    noise = white if setting.spectrum is None else setting.spectrum.colour(white).astype(white.dtype)
    return noise if data.variance is None else noise * data.variance**0.5


@dataclass(frozen=True)
class Removal:
    """What a fit takes out of some data. The survey after `values` has one entry per item and channel."""

    values: Array
    """The stack to subtract from the data."""
    bands: tuple[BandReport, ...] = ()
    divergence: Array | None = None
    """The mean derivative of the output per sample, where it has a closed form."""
    covariance: Array | None = None
    """The same with each band weighted by its noise's variance."""
    components: Components | None = None


class Fit(ABC):
    """A method with its parameters settled, so that it acts locally."""

    @abstractmethod
    def apply(self, data: Whitened, runner: Runner, surveyed: bool = False) -> Removal:
        """What to remove. If `surveyed`, it comes with whatever can be learnt on the way."""


class HeadStart(Generic[Work]):
    """Work left over from fitting, which saves time if the fit is then applied to the very same data.

    It is taken once, is freed with that data, and is not pickled.
    """

    def __init__(self, data: Whitened | None = None, work: Work | None = None) -> None:
        held = self._held = [work]
        self._data = data and weakref.ref(data, lambda _: held.clear())

    def take(self, data: Whitened) -> Work | None:
        return self._held.pop() if self._held and self._data and self._data() is data else None

    def __reduce__(self) -> Any:
        return HeadStart, ()


class Method(ABC):
    """A way of denoising, holding its own options. Subclasses are frozen dataclasses."""

    name: ClassVar[str]
    summary: ClassVar[str]
    """One line for the command's help."""
    probe_step: ClassVar[float] = 0.02
    """The step, in noise levels, over which a Monte Carlo probe measures the divergence."""

    follows_risk: ClassVar[bool] = True
    """Whether the method adapts to the data so that it does no harm by its own estimate."""

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)

    @property
    def is_continuous(self) -> bool:
        """Whether Stein's lemma holds, so that there is a risk to report."""
        return True

    def check(self, setting: Setting) -> None:  # noqa: B027
        """Raise a `ValueError` if the setting does not suit the method."""

    def suits(self, ndim: int) -> bool:
        """Whether the method can denoise along so many axes."""
        try:
            self.check(Setting((64,) * ndim))
        except ValueError:
            return False
        return True

    def transform(self, setting: Setting) -> Transform | None:
        """The method's wavelet transform, if it has just one."""
        return None

    @abstractmethod
    def reach(self, setting: Setting) -> Reach:
        """The geometry with which tiles reproduce the whole."""

    @abstractmethod
    def fit(self, data: Whitened, setting: Setting, runner: Runner) -> Fit:
        """Settle the parameters on whole items, or on a sample of blocks given as pieces."""
