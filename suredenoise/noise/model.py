"""The noise model: what takes data to unit noise, and back."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array, Shape, spread
from suredenoise.core.geometry import sample
from suredenoise.noise import summary
from suredenoise.noise.channels import mix
from suredenoise.noise.curves import Curve, PhotonCurve
from suredenoise.noise.spectrum import Spectrum
from suredenoise.transform import cosine_basis

# Squares of whitened values must fit single precision, even beside a fill value such as -3.4e38.
_LARGEST = 1e15


def _entries(table: Array | None) -> list[tuple[tuple[int, ...], Curve]]:
    return [] if table is None else [(at, curve) for at, curve in np.ndenumerate(table) if curve is not None]


def _joined(tables: list[Array | None], shapes: list[Shape]) -> Array | None:
    if all(table is None for table in tables):
        return None
    return np.concatenate([np.full(s, None) if t is None else t for t, s in zip(tables, shapes, strict=True)])


@dataclass(frozen=True, eq=False, repr=False)
class NoiseModel:
    """The noise of each item and channel. `estimate_noise` fits one, and `NoiseModel.poisson` builds one.

    Values per item and channel, such as `sigma` and `gain`, are numbers for one signal or grey image.
    Otherwise they are arrays with the data's item and channel axes.
    """

    scale: Array
    """The unit of noise per real sample, of shape ``(items, channels)``. 0 leaves a channel as it is."""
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
    curves: Array | None = None
    """For each item and channel, the `Curve` of variance against intensity, or `None` where it is even."""
    shading: Array | None = None
    """For each item, `None` or the `Curve` of relative variance against the mean of its channels."""
    serves_any_channels: bool = False

    @staticmethod
    def poisson(gain: float, read_sigma: float = 0.0, baseline: float = 0.0) -> "NoiseModel":
        """Photon plus read noise with known parameters, for every item and channel.

        Until the model meets data, its `sigma` is that of 100 photons.

        Parameters
        ----------
        gain
            The data's units per photon.
        read_sigma
            The standard deviation of the read noise, in the data's units.
        baseline
            The value that stands for no light.

        Examples
        --------
        >>> NoiseModel.poisson(gain=2, read_sigma=3, baseline=100)
        NoiseModel(kind='poisson', sigma=20.2, gain=2, offset=-191)
        """
        if not 0 < gain < math.inf:
            raise ValueError(f"gain must be finite and above zero, not {gain!r}")
        if not 0 <= read_sigma < math.inf:
            raise ValueError(f"read_sigma must be finite and zero or more, not {read_sigma!r}")
        if not math.isfinite(baseline):
            raise ValueError(f"baseline must be finite, not {baseline!r}")
        curve = PhotonCurve(
            float(gain), float(read_sigma**2 - gain * baseline), (baseline, baseline + 200 * gain)
        )
        scale = np.full((1, 1), math.sqrt(100 * gain**2 + read_sigma**2))
        return NoiseModel(scale, np.zeros((1, 1)), curves=np.full((1, 1), curve), serves_any_channels=True)

    @property
    def kind(self) -> str:
        """``"white"``, ``"colored"`` or ``"poisson"``. The last has a `spectrum` if it is correlated too."""
        if self.curves is not None or self.shading is not None:
            return "poisson"
        return "white" if self.spectrum is None else "colored"

    @property
    def sigma(self) -> Any:
        """The standard deviation in the data's units; its root mean square where it follows the intensity."""
        return self.shown(self.scale * np.sqrt(self._share * (1 + self.is_complex)))

    @property
    def gain(self) -> Any:
        """The slope in ``variance = gain · intensity + offset``. NaN where the variance is no line."""
        return self._line(lambda curve: curve.gain, np.zeros_like(self.scale))

    @property
    def offset(self) -> Any:
        """The variance at zero intensity: the read noise's, less the gain times the baseline."""
        return self._line(lambda curve: curve.offset, self.scale**2 * (1 + self.is_complex))

    def _line(self, parameter: Callable[[PhotonCurve], float], even: Array) -> Any:
        for row, curve in _entries(self.curves):
            even[row] = parameter(curve) if isinstance(curve, PhotonCurve) else np.nan
        for item, _ in _entries(self.shading):
            even[item] = np.nan
        return self.shown(even * self._share)

    def sigma_by_level(self, levels: int = 5) -> Array:
        """The standard deviation at each wavelet level, finest first, along a last axis after `sigma`'s.

        White noise has its sigma in each. Channels are the data's own.
        """
        if self.spectrum is None:
            shares = np.ones((*self.scale.shape, levels))
        else:
            shares = self._unmixed(self.spectrum.octaves(levels))
        sigmas: Array = self.scale[..., None] * np.sqrt(shares * (1 + self.is_complex))
        return sigmas.reshape(*self.shape, levels)

    def sigma_by_intensity(self, intensities: Any) -> Array:
        """The standard deviation at each of a list of intensities, along a last axis after `sigma`'s."""
        x = np.asarray(intensities, np.float64).ravel()
        variance = self.variance(np.broadcast_to(x, (*self.scale.shape, len(x)))) + np.zeros(len(x))
        sigmas: Array = np.sqrt(variance.clip(0) * (1 + self.is_complex))
        return sigmas.reshape(*self.shape, len(x))

    @property
    def intensity_range(self) -> tuple[float, float] | None:
        """The intensities over which the variance was fitted, or `None` if it does not follow them."""
        spans = [curve.span for _, curve in (*_entries(self.curves), *_entries(self.shading))]
        return (min(low for low, _ in spans), max(high for _, high in spans)) if spans else None

    def describe(self) -> str:
        """The model in one line of plain words."""
        return summary.describe(self)

    def as_dict(self) -> dict[str, Any]:
        """The model's parameters, ready for JSON."""
        return summary.as_dict(self)

    def __repr__(self) -> str:
        return summary.represent(self)

    def shown(self, values: Array) -> Any:
        """Values per item and channel, as a number or in the shape that the caller's axes give them."""
        if values.size == 1 and not self.shape:
            return values.item()
        return values.reshape(self.shape or values.shape)

    def _unmixed(self, variances: Array) -> Array:
        return variances if self.basis is None else mix(self.basis.swapaxes(1, 2) ** 2, variances)

    @cached_property
    def _share(self) -> Array:
        """Each channel's variance in whitened units."""
        return np.ones_like(self.scale) if self.spectrum is None else self._unmixed(self.spectrum.total)

    @property
    def decorrelated_scale(self) -> Array:
        """What 1 in each whitened channel amounts to in the data's units."""
        if self.basis is None:
            return self.scale
        return np.sqrt(mix(self.basis**2, self.scale**2))

    def whiten(self, stack: Array, origin: Array, out: Array) -> Array:
        """Fill `out` with a finite stack in noise units. Taking off each row's `origin` keeps precision."""
        gain = np.divide(1, self.scale, out=np.zeros_like(self.scale), where=self.scale > 0)
        wide = np.result_type(stack.dtype, out.dtype)
        z = out if self.basis is None else np.empty(out.shape, out.dtype)
        with np.errstate(over="ignore"):
            np.subtract(stack, spread(origin, stack).astype(wide), dtype=wide, out=z)
            z *= spread(gain, stack).astype(z.dtype)
            for row, curve in _entries(self.curves):
                middle = curve.stabilise(np.array(origin[row]))
                z[row] = curve.stabilise(stack[row]) - middle
        z.clip(-_LARGEST, _LARGEST, out=z)
        return z if self.basis is None else mix(self.basis, z, out)

    def whiten_variance(self, sigma: Array, dtype: np.dtype[Any]) -> Array:
        """The variance of each whitened sample, from a stack of known standard deviations."""
        variance = np.square(sigma / spread(np.where(self.scale > 0, self.scale, 1), sigma)).astype(dtype)
        mixed: Array = variance if self.basis is None else mix(self.basis**2, variance)
        return mixed.clip(1e-12)

    def local_variance(self, stack: Array, dtype: np.dtype[Any]) -> Array | None:
        """The relative variance that `whiten` leaves at each sample, or `None` if it is even."""
        if self.shading is None:
            return None
        variance = np.ones(stack.shape, dtype)
        for item, curve in _entries(self.shading):
            variance[item] = curve.variance(stack[item][self.scale[item] > 0].mean(axis=0, dtype=np.float64))
        return variance

    def restore(self, stack: Array, removed: Array, out: Array | None = None) -> Array:
        """The denoised stack, given the part to remove in whitened units. `out` may be `removed` itself."""
        if self.basis is not None:
            removed = mix(self.basis.swapaxes(1, 2), removed)
        curved = {row: curve.restore(stack[row], removed[row]) for row, curve in _entries(self.curves)}
        change = np.multiply(removed, spread(self.scale, stack).astype(removed.dtype), out=out)
        restored: Array = np.subtract(stack, change, out=out)
        for row, values in curved.items():
            restored[row] = values
        return restored

    def _unit_variance(self, stack: Array) -> Array:
        """What a variance of 1 in whitened units amounts to at each sample."""
        variance = spread(self.scale**2, stack)
        if self.curves is not None:
            variance = np.broadcast_to(variance, stack.shape).copy()
        for row, curve in _entries(self.curves):
            variance[row] = curve.variance(stack[row])
        local = self.local_variance(stack, variance.dtype)
        return variance if local is None else variance * local

    def variance(self, stack: Array) -> Array:
        """An unbiased estimate of the noise's variance at each noisy sample. It broadcasts over the stack."""
        variance: Array = self._unit_variance(stack) * spread(self._share, stack)
        return variance

    def draw(self, stack: Array, white: Array) -> Array:
        """Noise like that in the stack, in the data's units, made from `white` noise of the same shape."""
        if self.spectrum is not None:
            white = self.spectrum.colour(white)
            white = white if self.basis is None else mix(self.basis.swapaxes(1, 2), white)
        noise: Array = white * np.sqrt(self._unit_variance(stack).clip(0))
        return noise

    def for_items(self, items: slice, count: int, channels: int, ndim: int) -> "NoiseModel":
        """The model for a run of the `count` items of other data. A model of one item serves them all."""
        if self.serves_any_channels and self.curves is not None:
            scale, curves = (np.repeat(each, channels, axis=1) for each in (self.scale, self.curves))
            basis = cosine_basis(channels)[None] if channels > 1 else None
            return NoiseModel(scale, 0 * scale, basis, curves=curves).for_items(items, count, channels, ndim)
        own_items, own_channels = self.scale.shape
        if own_channels != channels:
            raise ValueError(
                f"noise is a model of {own_channels} channel(s), but the data has {channels}: "
                "estimate it on data with the same channels and channel_axis"
            )
        if own_items not in (1, count):
            raise ValueError(
                f"noise is a model of {own_items} items, but the data has {count}: "
                "estimate it on one item or on as many, with the same axes"
            )
        if self.spectrum is not None and self.spectrum.ndim != ndim:
            raise ValueError(
                f"noise is a model of correlation along {self.spectrum.ndim} axes, but the data is denoised "
                f"along {ndim}: estimate it with the same axes"
            )
        index = np.broadcast_to(np.arange(own_items), count)[items]
        return NoiseModel(
            self.scale[index],
            self.uncertainty[index],
            None if self.basis is None else self.basis[index],
            None if self.spectrum is None else Spectrum(self.spectrum.power[index]),
            notes=self.notes,
            curves=None if self.curves is None else self.curves[index],
            shading=None if self.shading is None else self.shading[index],
        )

    def lit_by(self, stack: Array) -> "NoiseModel":
        """The same noise, with the `sigma` that it has at the intensities of other data."""
        if self.curves is None:
            return self
        seen, scale = sample(stack, 2**14, 16).astype(np.float64), self.scale.copy()
        for row, curve in _entries(self.curves):
            # No light and no read noise is still no reason to leave the rest of the data alone.
            scale[row] = math.sqrt(max(curve.variance(seen[row]).mean(), 1e-6 * scale[row] ** 2))
        return replace(self, scale=scale)

    @staticmethod
    def concatenate(models: Sequence["NoiseModel"]) -> "NoiseModel":
        """One model for the items of all, of the most general kind among them."""
        spectrum = None
        if ndim := max(model.spectrum.ndim if model.spectrum else 0 for model in models):
            spectra = [model.spectrum or Spectrum.white(model.scale.shape, ndim) for model in models]
            spectrum = Spectrum(np.concatenate([each.power for each in spectra]))
        bases = [model.basis for model in models if model.basis is not None]
        return replace(
            models[0],
            scale=np.concatenate([model.scale for model in models]),
            uncertainty=np.concatenate([model.uncertainty for model in models]),
            basis=np.concatenate(bases) if bases else None,
            spectrum=spectrum,
            notes=tuple(dict.fromkeys(note for model in models for note in model.notes)),
            curves=_joined([model.curves for model in models], [model.scale.shape for model in models]),
            shading=_joined([model.shading for model in models], [model.scale.shape[:1] for model in models]),
        )
