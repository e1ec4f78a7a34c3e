"""The orthonormal matrix that decorrelates each item's channels."""

import numpy as np

from suredenoise.core.arrays import LEADING, Array
from suredenoise.core.geometry import sample
from suredenoise.transform import cosine_basis

_SAMPLES = 2**13
_SIDE = 32


def mix(matrices: Array, stack: Array, out: Array | None = None) -> Array:
    """Each item's channels, multiplied by its matrix."""
    mixed: Array = matrices.astype(stack.dtype) @ stack.reshape(*stack.shape[:2], -1)
    mixed = mixed.reshape(*mixed.shape[:2], *stack.shape[2:])
    if out is None:
        return mixed
    out[...] = mixed
    return out


def choose_basis(stack: Array, scale: Array) -> Array | None:
    """Cosines across channels, the principal axes or no mixing: whichever leaves the sparsest details.

    Channels whose `scale` is 0 are kept apart.
    """
    items, channels = scale.shape
    if channels == 1:
        return None
    basis = np.tile(np.eye(channels), (items, 1, 1))
    details = _details(stack, scale)
    for noisy in np.unique(scale > 0, axis=0):
        if noisy.sum() > 1:
            alike = ((scale > 0) == noisy).all(axis=1)
            basis[np.ix_(alike, noisy, noisy)] = _sparsest(details[np.ix_(alike, noisy)])
    return basis


def _details(stack: Array, scale: Array) -> Array:
    """Differences of sums of 1, 2 and 4 samples, in units of the noise, as ``(items, channels, details)``."""
    x = sample(stack[:, :, :4], _SAMPLES, _SIDE ** (2 if stack.ndim == LEADING + 1 else 1)).astype(np.float64)
    x = x.clip(-1e140, 1e140).swapaxes(LEADING + int(np.argmax(x.shape[LEADING:])), -1)
    levels: list[Array] = []
    while len(levels) < 3 and x.shape[-1] > 1:
        even, odd = x[..., :-1:2], x[..., 1::2]
        levels.append((even - odd).reshape(*scale.shape, -1))
        x = (even + odd) / 2**0.5
    details: Array = np.concatenate(levels, axis=-1) / np.where(scale > 0, 2**0.5 * scale, 1)[..., None]
    return details.clip(-1e6, 1e6)


def _sparsest(details: Array) -> Array:
    items, channels, count = details.shape
    axes = np.linalg.eigh(np.einsum("icn,ikn->ick", details, details))[1][..., ::-1].swapaxes(1, 2)
    axes = axes * np.where(axes.sum(axis=-1, keepdims=True) < 0, -1, 1)
    fixed = [np.broadcast_to(matrix, axes.shape) for matrix in (cosine_basis(channels), np.eye(channels))]
    candidates = np.stack([*fixed, axes])
    costs = np.stack([np.log1p(np.square(each @ details) / 4).mean(axis=(1, 2)) for each in candidates])
    # Where chance could explain the difference, as on a dark frame, the cosines serve other data best.
    costs[1:] += 0.2 / np.sqrt(count * channels)
    best: Array = candidates[costs.argmin(axis=0), np.arange(items)]
    return best
