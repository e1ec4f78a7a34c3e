"""What the user asks to have done to every file."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from suredenoise.io import ReadOptions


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
    table: ReadOptions = field(default_factory=ReadOptions)
    dtype: str | None = None
    overwrite: bool = False
    skip_existing: bool = False

    def as_dict(self) -> dict[str, Any]:
        """The settings that bear on the values, ready for JSON."""
        values = asdict(self)
        del values["overwrite"], values["skip_existing"]
        values.update(values.pop("table"))
        del values["lazy_above"]
        return {name: str(value) if isinstance(value, Path) else value for name, value in values.items()}
