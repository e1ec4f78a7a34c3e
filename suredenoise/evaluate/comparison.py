"""Several methods on the same data, side by side."""

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from suredenoise.api import analyze, denoise
from suredenoise.core.arrays import Array
from suredenoise.core.containers import unwrap
from suredenoise.core.threads import Progress
from suredenoise.engine.arguments import Call, check
from suredenoise.evaluate.metrics import Scores, default_peak, score
from suredenoise.evaluate.tabulation import Table
from suredenoise.methods import BEST, Method, find_method
from suredenoise.noise import NoiseModel
from suredenoise.result import Result
from suredenoise.stein.checks import number_between, whole_number
from suredenoise.transform import demo_signal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Methods = str | Method | Iterable[str | Method]

DEFAULT_METHODS = ("sureshrink", "james-stein", "universal")
SIGNALS = ("Blocks", "Bumps", "HeaviSine", "Doppler")


@dataclass(frozen=True, eq=False)
class Row:
    """One method's line of a comparison.

    Attributes
    ----------
    method
        Its name, with any options that differ from its defaults.
    risk
        SURE's estimate of the mean squared error, or `None` where no valid estimate exists.
    mse, psnr, ssim
        Against the reference, or `None` without one. SSIM takes the magnitudes of complex data.
    seconds
        The time that `denoise` takes, once its code is loaded.
    result
        What `analyze` returns, with the denoised data.
    """

    method: str
    risk: float | None
    mse: float | None
    psnr: float | None
    ssim: float | None
    seconds: float
    result: Result = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Table):
    """What `compare` returns. It prints as a table, and gives its rows in turn, by position or by name.

    Attributes
    ----------
    rows
        One for each method, in the order given.
    data, reference
        The input, and the reference as an array or `None`.
    noisy
        The input's own `mse`, `psnr` and `ssim`.
    """

    rows: tuple[Row, ...]
    data: Any
    reference: Array | None
    noisy: Scores
    call: Call
    """SureShrink's checked arguments, from which its SURE curves are drawn."""

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, key: int | str) -> Row:
        return {row.method: row for row in self.rows}[key] if isinstance(key, str) else self.rows[key]

    def _records(self) -> list[dict[str, Any]]:
        return [{name: cell for name, cell in vars(row).items() if name != "result"} for row in self.rows]

    @property
    def caption(self) -> str:
        """The noise that was found, and the input's own error."""
        result = self.rows[0].result
        if not self.call.job.layout.space:
            return " ".join(result.notes)
        before = "" if self.noisy.mse is None else f" The input's mse is {self.noisy.mse:.4g}."
        return f"Model: {result.noise.describe()}.{before} risk is SURE's estimate of the mse."

    def plot(self, title: str | None = None) -> "Figure":
        """The outputs, and each level's SURE curve with the SURE and universal thresholds marked."""
        from suredenoise.plot import comparison

        return comparison(self, title=title)


@dataclass(frozen=True, eq=False, repr=False)
class SignalComparisons(Table, Mapping[str, Comparison]):
    """What `compare_signals` returns: a `Comparison` under each signal's name, shown as one table."""

    tables: dict[str, Comparison]
    sigma: float

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def __len__(self) -> int:
        return len(self.tables)

    def __getitem__(self, key: str) -> Comparison:
        return self.tables[key]

    def _records(self) -> list[dict[str, Any]]:
        return [{"signal": name} | row for name, table in self.items() for row in table._records()]

    @property
    def caption(self) -> str:
        return (
            f"Donoho and Johnstone's signals at standard deviation 7, with noise of sigma {self.sigma:g}.\n"
            "risk is SURE's estimate of the mse."
        )

    def plot(self, title: str | None = None) -> "Figure":
        """A row for each signal, with the outputs and the SURE curves."""
        from suredenoise.plot import comparison

        return comparison(self, title=title)


def compare(
    data: Any,
    methods: Methods = DEFAULT_METHODS,
    *,
    reference: Any = None,
    peak: float | None = None,
    sigma: Any = None,
    noise: str | NoiseModel = "auto",
    wavelet: Any = None,
    levels: int | None = None,
    mode: str | None = None,
    shifts: int | Literal["all"] = 1,
    axes: Any = None,
    channel_axis: int | str | None = None,
    joint: bool = False,
    despike: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Run several methods on the same data, and score them by SURE and against a reference if there is one.

    Each method runs twice: once for its account, and once to be timed. Lazy data is loaded into memory. The
    arguments not listed here are those of `denoise`.

    Parameters
    ----------
    methods
        Names or method objects.
    reference
        The clean data, in the same shape and units. Samples that either one lacks are left out of the scores.
    peak
        The scale of PSNR and SSIM. By default it is 255 or 65535 for a uint8 or uint16 reference, the largest
        magnitude of a complex one, and otherwise the reference's range.

    Examples
    --------
    >>> import numpy as np, suredenoise as sd
    >>> clean = 7 * np.sin(np.linspace(0, 20, 4000) ** 2)
    >>> noisy = clean + np.random.default_rng(0).normal(size=4000)
    >>> table = sd.compare(noisy, ["universal", "sureshrink"], reference=clean)
    >>> min(table, key=lambda row: row.risk).method, min(table, key=lambda row: row.mse).method
    ('sureshrink', 'sureshrink')
    """
    chosen = _find_methods(methods)
    contents = unwrap(data, axes=axes)
    if contents.is_lazy:
        data = contents.wrap(np.asarray(contents.values))
    options: dict[str, Any] = {
        "sigma": sigma,
        "noise": noise,
        "wavelet": wavelet,
        "levels": levels,
        "mode": mode,
    }
    options |= {
        "shifts": shifts,
        "axes": axes,
        "channel_axis": channel_axis,
        "workers": workers,
        "joint": joint,
        "despike": despike,
    }
    # Every method is checked before any runs, so that a mistake costs no waiting.
    call, *_ = (check(data, method, **options, progress=progress) for method in ("sureshrink", *chosen))
    layout = call.job.layout
    truth = None if reference is None else np.asarray(unwrap(reference, "reference", like=contents).values)
    if truth is not None and truth.shape != layout.shape:
        raise ValueError(f"reference must have the data's shape {layout.shape}, not {truth.shape}")
    scale = (
        number_between(peak, "peak", 0) if peak is not None else 0 if truth is None else default_peak(truth)
    )

    def scores(values: Any) -> Scores:
        return (
            Scores() if truth is None else score(unwrap(values, like=contents).values, truth, layout, scale)
        )

    rows = []
    for index, method in enumerate(chosen):
        part = call.runner.during(index / len(chosen), (index + 1) / len(chosen))
        result = analyze(data, method, **options, progress=part.during(0, 0.65).report)
        start = time.perf_counter()
        if layout.space:
            denoise(data, method, **options)
        seconds = time.perf_counter() - start
        rows.append(
            Row(
                _label(method, result),
                result.risk,
                **asdict(scores(result.data)),
                seconds=seconds,
                result=result,
            )
        )
        part.report(1)
    return Comparison(tuple(rows), data, truth, scores(data), call)


def compare_signals(
    methods: Methods = DEFAULT_METHODS,
    *,
    length: int = 2048,
    add_noise: float = 1.0,
    seed: int = 0,
    **options: Any,
) -> SignalComparisons:
    """`compare` on Donoho and Johnstone's four test signals, scaled to a standard deviation of 7.

    Parameters
    ----------
    methods
        Names or method objects.
    length, add_noise, seed
        The number of samples, and the standard deviation and seed of the white noise added to them.
    **options
        Arguments of `compare`. The methods are told the noise level, unless `sigma` or `noise` is among them.

    Examples
    --------
    >>> import suredenoise as sd
    >>> tables = sd.compare_signals()
    >>> tables["Doppler"]["sureshrink"].mse < tables["Doppler"]["universal"].mse
    True
    """
    chosen, length = _find_methods(methods), whole_number(length, "length", 8)
    sigma, generator = (
        number_between(add_noise, "add_noise", 0),
        np.random.default_rng(whole_number(seed, "seed", 0)),
    )
    if "noise" not in options:
        options.setdefault("sigma", sigma)
    tables = {}
    for name in SIGNALS:
        clean = demo_signal(name, length)
        tables[name] = compare(clean + generator.normal(0, sigma, length), chosen, reference=clean, **options)
    return SignalComparisons(tables, sigma)


def _find_methods(methods: Any) -> list[Method | str]:
    several = isinstance(methods, Iterable) and not isinstance(methods, str)
    chosen = [
        BEST if isinstance(method, str) and method == BEST else find_method(method)
        for method in (methods if several else [methods])
    ]
    if not chosen:
        raise ValueError("methods is empty: name at least one")
    return chosen


def _label(method: Method | str, result: Result) -> str:
    if isinstance(method, str):
        return f"{method} ({result.method})"
    options: dict[str, Any] = (
        {each.name: each.default for each in fields(method)} if is_dataclass(method) else {}
    )
    changed = [
        f"{name}={getattr(method, name)!r}"
        for name, usual in options.items()
        if getattr(method, name) != usual
    ]
    return f"{method.name}({', '.join(changed)})" if changed else method.name
