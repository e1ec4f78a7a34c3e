"""The fit of one item whose noise may be correlated, or follow the intensity."""

from dataclasses import replace
from functools import partial

import numpy as np

from suredenoise.core.arrays import LEADING, Array
from suredenoise.noise import notes
from suredenoise.noise.blocks import SIDE, Blocks, block_sides, masked_quantile
from suredenoise.noise.channels import choose_basis, mix
from suredenoise.noise.correlated import (
    Octave,
    bounded,
    fit_power,
    looks_like_noise,
    measure_octaves,
    second_rise,
)
from suredenoise.noise.curves import Curve, PhotonCurve
from suredenoise.noise.intensity import Scatter, fit_curve, fit_fine_line
from suredenoise.noise.model import NoiseModel
from suredenoise.noise.planes import Planes
from suredenoise.noise.sample import Sample
from suredenoise.noise.spectrum import Spectrum
from suredenoise.noise.tones import level_between_tones
from suredenoise.transform import cosine_basis

_SAMPLES = 2**18
_PIECE_SIDES = {1: 2**15, 2: 96}
_OTHER_PIECE_SIDE = 32
_OFF_GRID = 3
"""Blocks in line with JPEG's, or with repeated pixels, would miss the noise at their borders."""
_SHARED = 1.8
"""Brightness has 3 times a channel's fine noise if the channels share it all, and 1 if they share none."""
_LEVELLED, _MOST_RISE, _MOST_CAMERA_RISE = 1.9, 2.5, 2.8
"""From level 2 to level 3. Sensor noise rises by less than the first; a camera's smoothing adds to it."""
_CURVE_UNCERTAINTY = 0.045
_SPECTRUM_UNCERTAINTY = 0.03


def fit_detailed(
    stack: Array, missing: Array | None, kind: str, white: NoiseModel, rises: bool, blocks: Blocks
) -> NoiseModel:
    """The model of a stack of one item. `rises` says that even the flattest of its `blocks` are not white."""
    space = stack.shape[LEADING:]
    if len(space) <= 2:
        return _fit(stack, missing, kind, white, rises)
    planes = Planes.of(blocks[white.scale[0] > 0], space)
    if (kind == "colored" or rises) and not planes.are_independent:
        model = _fit(stack, missing, kind, white, rises)
        if model.spectrum is not None:
            return model
        white, rises = replace(white, notes=model.notes), False
    fold = partial(planes.folded, budget=_SAMPLES, side=_PIECE_SIDES[2] + _OFF_GRID)
    model = _fit(fold(stack), None if missing is None else fold(missing), kind, white, rises)
    return replace(model, spectrum=model.spectrum and model.spectrum.within(planes.axes, len(space)))


def _fit(stack: Array, missing: Array | None, kind: str, white: NoiseModel, rises: bool) -> NoiseModel:
    noisy = np.flatnonzero(white.scale[0])
    sample = _sample(stack, missing)[noisy]
    if not sample.blocks.live.any(axis=1).all():
        return white
    if kind == "colored" or rises:
        octaves = measure_octaves(sample, 2)
        brightness = _shared_brightness(sample, octaves[0])
        witness = sample if brightness is None else brightness
        octaves = octaves if brightness is None else measure_octaves(brightness, 2)
        if kind == "colored" or (
            looks_like_noise(octaves)
            and not _is_tones(witness, octaves[0])
            and not _is_blurred_texture(witness, second_rise(octaves), is_camera=len(noisy) == 3)
        ):
            return _correlated(sample, brightness, octaves[0].table, kind, white)
        white = replace(white, notes=(notes.TEXTURED,))
    curves = _curves(Scatter.of(sample.blocks), kind)
    if sample.ghost is not None:
        # Filled gaps blur the blocks' shapes, so that texture passes for a curve. It seldom draws a line.
        curves = [curve if isinstance(curve, PhotonCurve) else None for curve in curves]
    elif sample.blocks.sides == (SIDE, SIDE):
        curves = [curve or fit_fine_line(sample.blocks[row : row + 1]) for row, curve in enumerate(curves)]
    return with_curves(white, noisy, curves, sample)


def with_curves(model: NoiseModel, rows: Array, curves: list[Curve | None], sample: Sample) -> NoiseModel:
    """The model with curves in some of its flattened `rows`. `sample` has those rows alone."""
    if not any(curves):
        return model
    scale, uncertainty, table = model.scale.copy(), model.uncertainty.copy(), np.full(model.scale.shape, None)
    for row, curve, means, live in zip(rows, curves, sample.blocks.mean, sample.blocks.live, strict=True):
        if curve is not None:
            table.flat[row] = curve
            scale.flat[row] = np.sqrt(curve.variance(means[live]).mean())
            uncertainty.flat[row] = np.hypot(_CURVE_UNCERTAINTY, 0.5 / np.sqrt(live.sum()))
    return replace(model, scale=scale, uncertainty=uncertainty, curves=table)


def _sample(stack: Array, missing: Array | None) -> Sample:
    space = stack.shape[LEADING:]
    starts = [0] * LEADING + [_OFF_GRID if length >= 64 and len(space) > 1 else 0 for length in space]
    inner = tuple(slice(start, None) for start in starts)
    side = _PIECE_SIDES.get(len(space), _OTHER_PIECE_SIDE)
    return Sample.of(
        stack[inner], None if missing is None else missing[inner], _SAMPLES, side, block_sides(space)
    )


def _shared_brightness(sample: Sample, finest: Octave) -> Sample | None:
    """The mean of three channels that share their fine noise, as those of a processed photo do."""
    if len(sample.values) != 3 or len(sample.blocks.sides) != 2:
        return None
    live = sample.blocks.live.sum(axis=0, keepdims=True) >= 2
    brightness = sample[np.arange(1)].with_values(sample.values.mean(axis=0, keepdims=True), live)
    own = measure_octaves(brightness, 1)[0].level(finest=True)
    shared = live.any() and 3 * np.exp(own[0]) > _SHARED * np.exp(finest.level(finest=True)).mean()
    return brightness if shared else None


def _is_tones(sample: Sample, finest: Octave) -> bool:
    """Whether the blocks' power at level 2 only leaked there from a grating or from smooth shading."""
    between = level_between_tones(
        sample, lambda frequencies: np.abs(frequencies.max(axis=0) - 3 / 16) <= 1 / 16
    )
    return bool(np.median(between / np.exp(finest.level())) < 0.25)


def _is_blurred_texture(sample: Sample, rise: float, is_camera: bool) -> bool:
    """Whether the jump to level 2 is the edge of what a lens passes, as with dense beads or grass.

    Such power goes on to `rise` at level 3, and often stands on a white floor, which is the real noise.
    """
    if rise < _LEVELLED:
        return False
    if rise > (_MOST_CAMERA_RISE if is_camera else _MOST_RISE):
        return True
    fine = level_between_tones(sample, lambda each: np.abs(np.linalg.norm(each, axis=0) - 0.45) < 0.05)
    finest = level_between_tones(sample, lambda each: np.linalg.norm(each, axis=0) >= 0.5)
    return bool(np.median(fine) < 1.25**2 * np.median(finest))


def _curves(scatter: Scatter, kind: str) -> list[Curve | None]:
    rows = range(len(scatter.live))
    return [
        None if kind == "colored" else fit_curve(scatter[row : row + 1], kind == "poisson") for row in rows
    ]


def _correlated(
    sample: Sample, brightness: Sample | None, table: Array, kind: str, white: NoiseModel
) -> NoiseModel:
    noisy, (_, channels), ndim = np.flatnonzero(white.scale[0]), white.scale.shape, len(sample.blocks.sides)
    rough = table[:, 1:].mean(axis=1, keepdims=True)
    curves = _curves(Scatter.of((brightness or sample).blocks, table / rough), kind)
    scale = np.zeros_like(white.scale)
    scale[0, noisy] = np.sqrt(rough[:, 0])
    model = replace(white, scale=scale, basis=None, notes=())
    if brightness is None:
        model = with_curves(model, noisy, curves, sample)
    elif curves[0] is not None:
        # Bending each channel by itself would leak the noise that they share from brightness into colour.
        typical = curves[0].variance(brightness.blocks.mean[brightness.blocks.live]).mean()
        model = replace(model, shading=np.full(1, curves[0].times(1 / typical)))

    live = sample.blocks.live
    stack = np.zeros((1, channels, *sample.values.shape[1:]))
    origin = np.zeros_like(scale)
    stack[0, noisy], origin[0, noisy] = sample.values, masked_quantile(sample.blocks.mean, live, 0.5)
    values = model.whiten(stack, origin, np.empty_like(stack))
    variance = model.local_variance(stack, stack.dtype)
    basis = choose_basis(values, (model.scale > 0) * 1.0)
    if basis is not None:
        if brightness is not None:
            basis[0][np.ix_(noisy, noisy)] = cosine_basis(3)
        values, votes = mix(basis, values), live.sum(axis=0)
        live = np.broadcast_to(votes == votes.max(), live.shape)

    mixed = sample.with_values(values[0, noisy], live)
    octaves = measure_octaves(mixed, 11 if ndim == 1 else 3, None if variance is None else variance[0, :1])
    power = fit_power(bounded(octaves, kind == "colored", brightness is not None))
    total = float(Spectrum(power[None]).total.mean())
    spectrum = Spectrum.white(scale.shape, ndim)
    spectrum.power[0, noisy] = power / total
    # Where few blocks are flat, texture may have raised the levels, or uneven noise lowered them.
    flat = float(np.mean([octave.flat_share for octave in octaves[:2]]))
    doubt = np.hypot(_SPECTRUM_UNCERTAINTY / max(flat, 0.1) ** 1.5, 0.5 / np.sqrt(max(flat * live.sum(), 1)))
    return replace(
        model,
        scale=model.scale * total**0.5,
        uncertainty=np.full_like(scale, min(doubt, 0.5)),
        basis=basis,
        spectrum=spectrum,
        curves=None if model.curves is None else np.array([[c and c.times(total) for c in model.curves[0]]]),
    )
