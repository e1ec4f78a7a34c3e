"""What the user asks to have done to every file."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from suredenoise import __version__
from suredenoise.io import ReadOptions
from suredenoise.methods import BEST, Method
from suredenoise.methods.rules.sureshrink import SureShrink


@dataclass(frozen=True)
class Settings:
    method: str = "sureshrink"
    sigma: tuple[float, ...] | Path | None = None
    """One level, one for each channel or column, or a file with one for each sample."""
    variance: Path | None = None
    noise: str = "auto"
    noise_from: Path | None = None
    noise_region: tuple[tuple[int | None, int | None], ...] | None = None
    """Where to measure the noise: a start and a stop along each transformed axis."""
    gain: float | None = None
    read_noise: float = 0.0
    baseline: float = 0.0
    wavelet: str | None = None
    levels: int | None = None
    mode: str | None = None
    shifts: int | Literal["all"] = 1
    axes: tuple[int | str, ...] | None = None
    """Numbers, or the letters of `Record.axes`."""
    channel_axis: int | str | None = None
    hybrid: bool = False
    joint: bool = False
    despike: bool = False
    table: ReadOptions = field(default_factory=ReadOptions)
    dtype: str | None = None
    overwrite: bool = False
    skip_existing: bool = False
    is_reported: bool = False
    """Whether the records go to a report."""

    def method_named(self, name: str) -> str | Method:
        """A method with the options that belong to it."""
        return SureShrink(hybrid=True) if self.hybrid and name == SureShrink.name else name

    @property
    def arguments(self) -> dict[str, Any]:
        """The settings that `analyze` and `compare` take as they are."""
        names = ("wavelet", "levels", "mode", "shifts", "joint", "despike")
        return {name: getattr(self, name) for name in names}

    @property
    def treats_items_apart(self) -> bool:
        """Whether an item's result is the same with and without other items beside it."""
        return not self.joint and self.wavelet != "auto" and self.method != BEST

    @property
    def replaces_extras(self) -> bool:
        """Whether the report, the plot and the saved model may take the place of earlier ones."""
        return self.overwrite or self.skip_existing

    @property
    def describes_noise(self) -> bool:
        """Whether the user has said anything about the noise."""
        given = (self.sigma, self.variance, self.noise_from, self.noise_region, self.gain)
        return self.noise != "auto" or any(value is not None for value in given)

    @cached_property
    def recorded(self) -> dict[str, Any]:
        """The settings that bear on the values, ready for JSON."""
        values = asdict(self)
        del values["overwrite"], values["skip_existing"], values["is_reported"]
        values.update(values.pop("table"))
        del values["lazy_above"]
        return {name: str(value) if isinstance(value, Path) else value for name, value in values.items()}

    @cached_property
    def history(self) -> str:
        """One line for a file's header: the program, the method, and the options that were given."""
        usual, words = Settings().recorded, [f"suredenoise {__version__} --method {self.method}"]
        for name, value in self.recorded.items():
            if name != "method" and value != usual[name]:
                words.append(f"--{name.replace('_', '-')} {_typed(getattr(self, name, value))}".rstrip())
        return " ".join(words)


def _typed(value: Any, separator: str = ",") -> str:
    """A setting as its option takes it. A path keeps only its name, since folders can name people."""
    if isinstance(value, tuple):
        return separator.join(_typed(each, ":") for each in value)
    if value is None or value is True:
        return ""
    return value.name if isinstance(value, Path) else str(value).removesuffix(".0" * isinstance(value, float))
