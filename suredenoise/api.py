"""The entry functions."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from suredenoise.core.arrays import Shape
from suredenoise.core.layout import SHORTEST_AXIS, Layout
from suredenoise.core.lazy_array import is_dask
from suredenoise.core.threads import Progress
from suredenoise.engine import memory
from suredenoise.engine.arguments import Call, check
from suredenoise.engine.hint import joint_hint
from suredenoise.engine.job import Job
from suredenoise.engine.mosaic import mosaic_planes
from suredenoise.engine.pipeline import Account
from suredenoise.engine.reporting import presented, report, untouched
from suredenoise.engine.selection import settled
from suredenoise.engine.source import plain
from suredenoise.engine.tasks import RunInto, require_tiles
from suredenoise.methods import Method
from suredenoise.noise import NoiseModel
from suredenoise.result import Result


def denoise(
    data: Any,
    method: str | Method = "sureshrink",
    *,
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
) -> Any:
    """Remove the noise from a signal, an image or a volume, or from many of them.

    Parameters
    ----------
    data
        An array of any dimension and numeric type; a list; a masked array; a pandas Series or DataFrame; an
        xarray DataArray; or a Dask or Zarr array. NaN, infinite and masked samples are gaps, and stay as they
        are.
    method
        A name from `METHODS`, or a method object with its own options, such as ``SureShrink(hybrid=True)``.
        ``"best"`` picks the method of least estimated error on a sample.
    sigma
        The standard deviation of white noise in the data's units: a number, one for each channel or item, or
        one for each sample. By default the noise is estimated.
    noise
        ``"auto"``, ``"white"``, ``"colored"``, ``"poisson"``, ``"uneven"``, ``"rician"`` for magnitude
        MRI, or a model from `estimate_noise`.
    wavelet, levels
        A discrete PyWavelets wavelet, and the depth. `None` picks for the data's size and dimension, and
        ``wavelet="auto"`` picks by SURE.
    mode
        A PyWavelets extension mode, such as ``"periodization"`` for periodic data. `None` never wraps round.
    shifts
        How many shifts to average along each axis. ``"all"`` is fully shift-invariant.
    axes
        The axes to transform. The others hold independent items, each with its own noise level and
        thresholds. By default, every axis of 8 or more samples.
    channel_axis
        Channels that belong together. Unless `axes` is given, a last axis of 3 or 4 on a 3-D array is colour.
    joint
        The items and channels are related, as a set of spectra or the bands of a cube are: denoise them
        together. Each result then depends on the others.
    despike
        First replace hot and dead pixels, cosmic rays and dropouts by what their neighbours suggest.
    workers
        Threads; by default the cores that the process may use. It never changes the result.
    progress
        Called with the share of the work done, from 0 to 1.

    Returns
    -------
    denoised
        With the input's shape, units and container. It is float32 for float16, float32 and 8- or 16-bit
        integers, complex for complex, and otherwise float64. It is lazy if the input is.

    Examples
    --------
    >>> import numpy as np, suredenoise as sd
    >>> clean = np.sin(np.linspace(0, 10, 2000))
    >>> noisy = clean + np.random.default_rng(0).normal(0, 0.3, 2000)
    >>> bool(np.std(sd.denoise(noisy) - clean) < 0.08)
    True
    """
    transform = wavelet, levels, mode, shifts
    call = check(
        data, method, sigma, noise, *transform, axes, channel_axis, workers, progress, joint, despike
    )
    return _run(call)[0]


def analyze(
    data: Any,
    method: str | Method = "sureshrink",
    *,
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
) -> Result:
    """Denoise as `denoise` does, and report the noise, the thresholds and the error that is left.

    Examples
    --------
    >>> import numpy as np, suredenoise as sd
    >>> clean = 7 * np.sin(np.linspace(0, 10, 4000) ** 2)
    >>> result = sd.analyze(clean + np.random.default_rng(0).normal(size=4000), sigma=1)
    >>> low, high = result.risk_interval
    >>> bool(low < np.mean((result.data - clean) ** 2) < high)
    True
    """
    transform = wavelet, levels, mode, shifts
    call = check(
        data, method, sigma, noise, *transform, axes, channel_axis, workers, progress, joint, despike, True
    )
    denoised, job, account = _run(call)
    if account is None:
        return untouched(denoised, job)
    result = report(denoised, job, account, call.contents.is_lazy)
    return replace(result, notes=result.notes + call.contents.notes + joint_hint(job, call.source, account))


def analyze_each(stack: Any, method: str | Method, **options: Any) -> list[Result]:
    """What `analyze` gives for each entry along the first axis of an array, which is an axis of items."""
    call = check(stack, method, **options, with_account=True)
    if call.job.is_mosaic is None and len(set(mosaic_planes(call.job, plain(stack)))) > 1:
        raise ValueError("some of the entries are raw colour mosaics, and others are not")
    denoised, job, account = _run(call)
    layout, count = job.layout, len(stack)
    if account is None or layout.item_axes[:1] != (0,):
        raise ValueError("the first axis must count items that are long enough to denoise")
    channel = None if layout.channel_axis is None else layout.channel_axis - 1
    one = replace(job, layout=Layout(layout.shape[1:], tuple(a - 1 for a in layout.space_axes), channel))
    step = len(account.tally.count) // count
    parts = (account.for_items(slice(at * step, (at + 1) * step), job) for at in range(count))
    return [report(values, one, part) for values, part in zip(denoised, parts, strict=True)]


def estimate_noise(
    data: Any,
    noise: str = "auto",
    *,
    axes: Any = None,
    channel_axis: int | str | None = None,
    workers: int | None = None,
) -> NoiseModel:
    """The noise model alone. Given a quiet region or a dark frame, it serves other data as ``noise=``.

    The arguments are those of `denoise`.

    Examples
    --------
    >>> import numpy as np, suredenoise as sd
    >>> model = sd.estimate_noise(np.random.default_rng(0).normal(0, 5, (256, 256)))
    >>> model.kind, round(model.sigma)
    ('white', 5)
    """
    call = check(data, noise=noise, axes=axes, channel_axis=channel_axis, workers=workers, with_account=True)
    if not call.job.layout.space:
        raise ValueError(f"data needs an axis of {SHORTEST_AXIS} or more samples to show its noise")
    driver = _graphs() if is_dask(call.source.values) else memory
    job = settled(call)
    return presented(driver.fit_noise_model(job, call.source, call.runner), job)


def analyze_into(
    stage: Callable[[Shape, np.dtype[Any]], Any],
    run_into: RunInto,
    data: Any,
    method: str | Method,
    **options: Any,
) -> Result:
    """Analyze lazy data in one pass, in which `run_into` assigns the values to regions of a new stage.

    The result's `data` is the stage's ``array()``. The options are those of `analyze`.
    """
    call = check(data, method, **options, with_account=True)
    if not call.job.layout.space:
        return untouched(data, call.job)
    require_tiles(call.job)
    job = settled(call)
    out = stage(job.layout.shape, job.dtype)
    account = run_into(out, job, call.source, call.runner)
    assert account is not None
    return report(out.array(), job, account, is_lazy=True)


def _run(call: Call) -> tuple[Any, Job, Account | None]:
    job, source = call.job, call.source
    if not job.layout.space:
        reason = f"no axis to denoise has {SHORTEST_AXIS} samples"
        warnings.warn(f"data of shape {job.layout.shape} is returned unchanged: {reason}", stacklevel=3)
        same = _graphs().denoise(job, source) if call.contents.is_lazy else np.array(source.values, job.dtype)
        return call.contents.wrap(same), job, None
    job = settled(call)
    if call.contents.is_lazy:
        values = _graphs().denoise(job, source)
        account = _graphs().run_into(None, job, source, call.runner) if job.with_account else None
    else:
        values, account = memory.run(job, source, call.runner)
    return call.contents.wrap(values), job, account


def _graphs() -> Any:
    """The module that builds Dask graphs. Dask is optional, and slow to import."""
    try:
        from suredenoise.engine import lazy
    except ModuleNotFoundError as error:
        raise ImportError(
            'lazy data needs Dask; run `pip install ".[all]"` in a clone of suredenoise'
        ) from error
    return lazy
