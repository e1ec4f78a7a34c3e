"""Checking the caller's arguments, and turning them into a job."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from suredenoise.core import mosaic
from suredenoise.core.arrays import Array
from suredenoise.core.containers import Contents, output_dtype, unwrap
from suredenoise.core.layout import SHORTEST_AXIS, Layout, choose_layout
from suredenoise.core.threads import Progress, Runner, available_cores
from suredenoise.engine.job import Job
from suredenoise.engine.source import Source
from suredenoise.methods import BEST, Setting, find_method
from suredenoise.methods.joint import Joint
from suredenoise.noise import KINDS, NoiseModel
from suredenoise.transform import check_mode, find_wavelet


@dataclass(frozen=True)
class Call:
    contents: Contents
    job: Job
    source: Source
    runner: Runner
    picks_wavelet: bool
    picks_method: bool


def check(
    data: Any,
    method: Any = "sureshrink",
    sigma: Any = None,
    noise: Any = "auto",
    wavelet: Any = None,
    levels: Any = None,
    mode: Any = None,
    shifts: Any = 1,
    axes: Any = None,
    channel_axis: Any = None,
    workers: Any = None,
    progress: Progress | None = None,
    joint: Any = False,
    despike: Any = False,
    with_account: bool = False,
) -> Call:
    contents = unwrap(data, axes=axes)
    values = contents.values
    if axes is None:
        axes = contents.default_axes
    layout = choose_layout(tuple(values.shape), axes, channel_axis, contents.axis_names)
    dtype = output_dtype(np.dtype(values.dtype))
    picks_wavelet = isinstance(wavelet, str) and wavelet == "auto"
    setting = Setting(
        layout.space,
        wavelet=None if wavelet is None or picks_wavelet else find_wavelet(wavelet),
        levels=None if levels is None else _count(levels, "levels", "None"),
        mode=None if mode is None else check_mode(mode),
        shifts=None if isinstance(shifts, str) and shifts == "all" else _count(shifts, "shifts", "'all'"),
        is_complex=dtype.kind == "c",
    )
    _check_noise(noise, sigma is not None)
    per_row, per_sample = (
        (None, None) if sigma is None else _split_sigma(unwrap(sigma, "sigma", like=contents), layout)
    )
    picks_method = isinstance(method, str) and method == BEST
    method = find_method("sureshrink" if picks_method else method)
    _check_joint(joint, layout)
    job = Job(
        Joint(method) if joint else method, layout, setting, noise, per_row, dtype, with_account, bool(joint)
    )
    _check_magnitudes(job, per_sample is not None)
    job = _with_mosaic(replace(job, despikes=_flag(despike, "despike")))
    if layout.space:
        job.method.check(setting)
    if progress is not None and not callable(progress):
        raise TypeError(f"progress must be a function that takes the share done, or None, not {progress!r}")
    runner = Runner(available_cores() if workers is None else _count(workers, "workers", "None"), progress)
    return Call(contents, job, Source(values, per_sample), runner, picks_wavelet, picks_method)


def _count(value: Any, argument: str, alternative: str) -> int:
    whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
    if not whole or value < 1:
        error = ValueError if whole or isinstance(value, str) else TypeError
        raise error(f"{argument} must be a whole number from 1, or {alternative}, not {value!r}")
    return int(value)


def _flag(value: Any, argument: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{argument} must be True or False, not {value!r}")
    return bool(value)


def _with_mosaic(job: Job) -> Job:
    """Leave it to the values whether grey images are mosaics, unless the noise model settles that."""
    space = job.layout.space
    is_grey = len(space) > 1 and job.layout.channels == 1 and not job.setting.is_complex
    if not is_grey or min(space[-2:]) < SHORTEST_AXIS or job.noise_kind == "rician":
        return job
    if isinstance(job.noise, NoiseModel) and job.noise.is_mosaic:
        return job.as_mosaic()
    return replace(job, is_mosaic=None) if min(space[-2:]) >= mosaic.LEAST_SIDE else job


def _check_magnitudes(job: Job, has_map: bool) -> None:
    if job.noise_kind == "rician" and job.setting.is_complex:
        raise ValueError(
            "noise='rician' is for magnitudes: complex data has no floor, so leave noise at 'auto'"
        )
    if job.noise_kind == "rician" and has_map:
        raise ValueError("noise='rician' takes one sigma for each item and channel, not one for each sample")


def _check_joint(joint: Any, layout: Layout) -> None:
    if _flag(joint, "joint") and layout.space and math.prod(layout.row_shape) < 2:
        raise ValueError(
            f"joint needs several items or channels, but data of shape {layout.shape} is denoised as one: "
            "give the axes that lie within an item, such as axes=-1 for a spectrum in each row"
        )


def _check_noise(noise: Any, has_sigma: bool) -> None:
    if not isinstance(noise, NoiseModel) and not (isinstance(noise, str) and noise in KINDS):
        error = ValueError if isinstance(noise, str) else TypeError
        raise error(f"unknown noise {noise!r}: use one of {', '.join(KINDS)}, or a model from estimate_noise")
    if has_sigma and noise not in ("auto", "white", "rician"):
        raise ValueError(
            "sigma is the level of white noise: leave it out, or use noise='auto', 'white' or 'rician'"
        )


def _split_sigma(contents: Contents, layout: Layout) -> tuple[Array | None, Any]:
    """Levels of shape ``(items, channels)``, or else levels with the data's own shape."""
    levels, shape = contents.values, tuple(contents.values.shape)
    if np.dtype(levels.dtype).kind == "c":
        raise TypeError(
            "sigma must be real: for complex data it is the standard deviation of the complex values"
        )
    if contents.is_lazy and shape == layout.shape:
        return None, levels
    levels = np.asarray(levels)
    channel = () if layout.channel_axis is None else (layout.channel_axis,)
    readings = [(), layout.row_axes, channel, layout.item_axes, layout.space_axes]
    fitting = [axes for axes in readings if shape == tuple(layout.shape[axis] for axis in axes)]
    if len(shape) == len(layout.shape) and all(n in (1, m) for n, m in zip(shape, layout.shape, strict=True)):
        placed = levels
    elif fitting:
        absent = [axis for axis in range(len(layout.shape)) if axis not in fitting[0]]
        placed = np.expand_dims(levels.transpose(np.argsort(fitting[0]).tolist()), absent)
    else:
        raise ValueError(
            f"sigma has the shape {shape}: give a number, one for each item and channel {layout.row_shape}, "
            f"or one for each sample {layout.shape}"
        )
    if any(placed.shape[axis] > 1 for axis in layout.space_axes):
        return None, np.broadcast_to(placed, layout.shape)
    if not ((placed >= 0) & (placed < math.inf)).all():
        raise ValueError(f"sigma must be finite and zero or more, or None to estimate it, not {levels}")
    rows = tuple(1 if axis in layout.space_axes else length for axis, length in enumerate(layout.shape))
    return layout.stack(np.broadcast_to(placed.astype(np.float64), rows)).reshape(-1, layout.channels), None
