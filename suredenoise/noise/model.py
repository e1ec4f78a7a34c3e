"""The noise model: what takes data to unit noise, and back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from suredenoise.arrays import Array, Shape, spread
from suredenoise.noise.spectrum import Spectrum

# Squares of whitened values must fit single precision, even beside a fill value such as -3.4e38.
_LARGEST = 1e15


def _mix(matrices: Array, stack: Array) -> Array:
    mixed: Array = np.einsum("ikc,ic...->ik...", matrices.astype(stack.dtype), stack)
    return mixed


@dataclass(frozen=True, eq=False)
class NoiseModel:
    """The noise of each item and channel."""

    scale: Array
    """The standard deviation per real sample, of shape ``(items, channels)``. 0 leaves a channel as it is."""
    uncertainty: Array
    """The relative standard error of `scale`, bias included."""
    basis: Array | None = None
    """For each item, the orthonormal matrix that decorrelates its channels."""
    spectrum: Spectrum | None = None
    shape: Shape = ()
    """The shape in which values per item and channel are shown to the caller."""
    is_complex: bool = False
    notes: tuple[str, ...] = ()
    """What the caller should know: why little noise was found, or what to try."""

    @property
    def kind(self) -> str:
        return "white" if self.spectrum is None else "colored"

    @property
    def sigma(self) -> Any:
        """The standard deviation in the data's units: a number, or one for each item and channel."""
        return self.shown(self.scale * np.sqrt(2 if self.is_complex else 1))

    def shown(self, values: Array) -> Any:
        """Values per item and channel, as a number or in the shape that the caller's axes give them."""
        return values.reshape(self.shape) if self.shape else values.item()

    @property
    def decorrelated_scale(self) -> Array:
        """What 1 in each whitened channel amounts to in the data's units."""
        if self.basis is None:
            return self.scale
        return np.sqrt(_mix(self.basis**2, self.scale**2))

    def whiten(self, stack: Array, origin: Array, dtype: np.dtype[Any]) -> Array:
        """A finite stack in units of the noise. Subtracting `origin`, per item and channel, keeps precision."""
        gain = np.divide(1, self.scale, out=np.zeros_like(self.scale), where=self.scale > 0)
        wide = np.result_type(stack.dtype, dtype)
        with np.errstate(over="ignore"):
            z: Array = np.subtract(stack, spread(origin, stack).astype(wide), dtype=wide, order="C")
            z *= spread(gain, stack).astype(wide)
        z = z.clip(-_LARGEST, _LARGEST, out=z).astype(dtype, copy=False)
        return z if self.basis is None else _mix(self.basis, z)

    def whiten_variance(self, sigma: Array, dtype: np.dtype[Any]) -> Array:
        """The variance of each whitened sample, from a stack of known standard deviations."""
        variance = np.square(sigma / spread(np.where(self.scale > 0, self.scale, 1), sigma)).astype(dtype)
        return np.maximum(variance if self.basis is None else _mix(self.basis**2, variance), 1e-12)

    def restore(self, stack: Array, removed: Array) -> Array:
        """The denoised stack, given the part to remove in whitened units."""
        if self.basis is not None:
            removed = _mix(self.basis.swapaxes(1, 2), removed)
        return stack - removed * spread(self.scale, stack).astype(removed.dtype)

    def variance(self, stack: Array) -> Array:
        """An unbiased estimate of the noise's variance at each noisy sample. It broadcasts over the stack."""
        return spread(self.scale**2, stack)

    def draw(self, stack: Array, white: Array) -> Array:
        """Noise like that in the stack, in the data's units, made from `white` noise of the same shape."""
        return white * spread(self.scale, stack)

    def for_items(self, items: slice, count: int, channels: int, ndim: int) -> "NoiseModel":
        """The model for a run of the `count` items of other data. A model of one item serves them all."""
        index = np.broadcast_to(np.arange(len(self.scale)), count)[items]
        basis = None if self.basis is None else self.basis[index]
        return replace(self, scale=self.scale[index], uncertainty=self.uncertainty[index], basis=basis)

    @staticmethod
    def concatenate(models: Sequence["NoiseModel"]) -> "NoiseModel":
        """One model for the items of all."""
        first = models[0]
        return replace(
            first,
            scale=np.concatenate([model.scale for model in models]),
            uncertainty=np.concatenate([model.uncertainty for model in models]),
            basis=None if first.basis is None else np.concatenate([model.basis for model in models]),
        )
