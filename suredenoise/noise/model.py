"""The noise model: what takes data to unit noise, and back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from suredenoise.core.arrays import LEADING, Array, Shape, cut, spread
from suredenoise.core.geometry import strips
from suredenoise.core.threads import SERIAL, Runner
from suredenoise.noise import storage, summary
from suredenoise.noise.blocks import SIDE
from suredenoise.noise.candidates import Candidate, candidates_of
from suredenoise.noise.channels import mix
from suredenoise.noise.curves import migrated
from suredenoise.noise.level import Level
from suredenoise.noise.planes import as_planes, from_planes, main_axes
from suredenoise.noise.sample import Sample
from suredenoise.noise.spectrum import Spectrum
from suredenoise.transform import cosine_basis

# Squares of whitened values must fit single precision, even beside a fill value such as -3.4e38.
_LARGEST = 1e15
_MIXED_SAMPLES = 2**18
_BY_ITEM = ("scale", "uncertainty", "basis", "wild", "doubt", "scores")


@dataclass(frozen=True, eq=False, repr=False)
class NoiseModel:
    """The noise of each item and channel. `estimate_noise` fits one, and `NoiseModel.poisson` builds one.

    The variance at a place and frequency is `scale` squared, times the `level`, times the `spectrum`.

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
    noted: dict[str, Array] = field(default_factory=dict)
    """The items that a note is about, unless it is about all."""
    level: Level | None = None
    wild: Array | None = None
    """The least jump that makes a lone sample wild, or 0 where the fit saw none."""
    doubt: Array | None = None
    """The 2.5%, 50% and 97.5% points of the logarithm of the true variance over a fitted one."""
    scores: Array | None = None
    """The score and the weight of each of the `candidates`."""
    serves_any_channels: bool = False
    is_rician: bool = False
    """Whether the data are magnitudes. `scale` is then the sigma of the real and of the imaginary part."""
    is_mosaic: bool = False
    """Whether the channels are the four filters of a raw colour mosaic, in reading order."""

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
        variance = 100 * gain**2 + read_sigma**2
        offset, span = read_sigma**2 - gain * baseline, (baseline, baseline + 200 * gain)
        level = Level.line(gain / variance, offset / variance, span)
        scale = np.full((1, 1), math.sqrt(variance))
        return NoiseModel(scale, np.zeros((1, 1)), level=level, serves_any_channels=True)

    @staticmethod
    def load(path: Path | str) -> "NoiseModel":
        """The model that `save` wrote. Anything else raises `ValueError`."""
        return NoiseModel(**storage.from_file(Path(path)))

    def save(self, path: Path | str) -> None:
        """Write the whole model as versioned JSON."""
        text = storage.to_json({each.name: getattr(self, each.name) for each in fields(self)})
        Path(path).write_text(text, encoding="utf-8")

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = migrated(state) if "curves" in state else state
        NoiseModel.__init__(
            self, **{each.name: state[each.name] for each in fields(self) if each.name in state}
        )

    @property
    def kind(self) -> str:
        """``"white"``, ``"colored"``, or with any `spectrum`: ``"poisson"``, ``"uneven"``, ``"rician"``."""
        if self.is_rician:
            return "rician"
        if self.level is None:
            return "white" if self.spectrum is None else "colored"
        return "uneven" if self.level.follows_position.any() else "poisson"

    @property
    def white_items(self) -> Array:
        """Whether each item's own noise is white."""
        white = np.ones(len(self.scale), bool)
        if self.level is not None:
            white &= ~self.level.is_used.reshape(self.scale.shape).any(axis=1)
        if self.spectrum is not None:
            white &= (self.spectrum.power == 1).reshape(len(white), -1).all(axis=1)
        return white

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        """Each model that was tried, with its score and why it lost. Empty if this one was not fitted."""
        return () if self.scores is None else candidates_of(self.scores)

    @property
    def sigma(self) -> Any:
        """The standard deviation in the data's units; its root mean square where it follows the intensity."""
        return self.shown(self.scale * np.sqrt(self._share * (1 + self.is_complex)))

    @property
    def gain(self) -> Any:
        """The slope in ``variance = gain · intensity + offset``. NaN where the variance is no line."""
        return self.shown(self._line[0])

    @property
    def offset(self) -> Any:
        """The variance at zero intensity: the read noise's, less the gain times the baseline."""
        return self.shown(self._line[1])

    @property
    def _line(self) -> Array:
        level = self.level or Level.flat(self.scale.size)
        slope, constant = level.nearest_line
        line = np.stack([slope / level.extent, constant - slope * level.origin / level.extent])
        parameters: Array = (
            line.reshape(2, *self.scale.shape) * self.scale**2 * self._share * (1 + self.is_complex)
        )
        return parameters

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
        level = self.level or Level.flat(self.scale.size)
        relative = level.at(np.broadcast_to(x, (self.scale.size, len(x)))).reshape(*self.scale.shape, -1)
        variance = relative.clip(0) * (self.scale**2 * self._share * (1 + self.is_complex))[..., None]
        sigmas: Array = np.sqrt(variance)
        return sigmas.reshape(*self.shape, len(x))

    @property
    def intensity_range(self) -> tuple[float, float] | None:
        """The intensities over which the variance was fitted, or `None` if it does not follow them."""
        if self.level is None or not (rows := self.level.follows_intensity).any():
            return None
        return float(self.level.origin[rows].min()), float(
            (self.level.origin + self.level.extent)[rows].max()
        )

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
        z.clip(-_LARGEST, _LARGEST, out=z)
        return z if self.basis is None else mix(self.basis, z, out)

    def whiten_variance(self, sigma: Array, dtype: np.dtype[Any]) -> Array:
        """The variance of each whitened sample, from a stack of known standard deviations."""
        variance = np.square(sigma / spread(np.where(self.scale > 0, self.scale, 1), sigma)).astype(dtype)
        mixed: Array = variance if self.basis is None else mix(self.basis**2, variance)
        return mixed.clip(1e-12)

    def _relative_variance(self, stack: Array, dtype: np.dtype[Any], runner: Runner = SERIAL) -> Array | None:
        if self.level is None:
            return None
        return from_planes(self.level.over(as_planes(stack), dtype, runner), stack.shape)

    def local_variance(self, stack: Array, dtype: np.dtype[Any], runner: Runner = SERIAL) -> Array | None:
        """The relative variance that `whiten` leaves at each sample, or `None` if it is even."""
        variance = self._relative_variance(stack, dtype, runner)
        if variance is not None and self.basis is not None:
            for strip in strips(stack.shape[LEADING:], _MIXED_SAMPLES // self.scale.size):
                mix(self.basis**2, part := cut(variance, strip.core), part)
        return variance

    def restore(self, stack: Array, removed: Array, out: Array | None = None) -> Array:
        """The denoised stack, given the part to remove in whitened units. `out` may be `removed` itself."""
        if self.basis is not None:
            removed = mix(self.basis.swapaxes(1, 2), removed)
        change = np.multiply(removed, spread(self.scale, stack).astype(removed.dtype), out=out)
        restored: Array = np.subtract(stack, change, out=out)
        return restored

    def variance(self, stack: Array) -> Array:
        """The noise's variance at each sample of a noisy stack. It broadcasts over the stack."""
        even = spread(self.scale**2 * self._share, stack)
        relative = self._relative_variance(stack, np.dtype(np.float32))
        return even if relative is None else even * relative

    def draw(self, stack: Array, white: Array, variance: Array | None = None) -> Array:
        """Noise like that in the stack, made from `white` noise of its shape. `variance` saves time."""
        if self.spectrum is not None:
            white = self.spectrum.colour(white)
            white = white if self.basis is None else mix(self.basis.swapaxes(1, 2), white)
        variance = self.variance(stack) if variance is None else variance
        noise: Array = white * np.sqrt(variance / spread(self._share, stack))
        return noise

    def for_items(self, items: slice | Array, count: int, channels: int, ndim: int) -> "NoiseModel":
        """The model for a run of the `count` items of other data. A model of one item serves them all."""
        if self.serves_any_channels and self.level is not None:
            scale, level = (
                self.scale.repeat(channels, axis=1),
                self.level.map(lambda x: x.repeat(channels, 0)),
            )
            basis = cosine_basis(channels)[None] if channels > 1 else None
            return NoiseModel(scale, 0 * scale, basis, level=level).for_items(items, count, channels, ndim)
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
        rows = (index[:, None] * channels + np.arange(channels)).ravel()
        own = self.level and self.level.map(lambda part: part[rows])
        power = None if self.spectrum is None else self.spectrum.power[index]
        noted = {note: about[index] for note, about in self.noted.items() if about[index].any()}
        parts: Any = {
            name: None if (all_ := getattr(self, name)) is None else all_[index] for name in _BY_ITEM
        }
        return NoiseModel(
            spectrum=None if power is None or (power == 1).all() else Spectrum(power),
            level=own if own and own.is_used.any() else None,
            notes=tuple(note for note in self.notes if note in noted or note not in self.noted),
            noted=noted,
            is_rician=self.is_rician,
            **parts,
        )

    def for_mosaic(self) -> "NoiseModel":
        """A model of one channel, such as a dark frame gives, for each of a mosaic's four."""
        if self.scale.shape[1] > 1 or self.serves_any_channels:
            return self
        scale, uncertainty = (
            each.repeat(4, axis=1) for each in (self.scale * self._share**0.5, self.uncertainty)
        )
        level = self.level and self.level.map(lambda part: part.repeat(4, axis=0))
        return NoiseModel(scale, uncertainty, np.tile(cosine_basis(4), (len(scale), 1, 1)), level=level)

    def lit_by(self, stack: Array, spares: bool = False) -> "NoiseModel":
        """The same noise, with the `sigma` that it has at the intensities of other data.

        It takes that data's `wild` values too, if it `spares` them.
        """
        if max(space := stack.shape[LEADING:]) < SIDE or not (spares or self.level):
            return self
        sample = Sample.of(stack, None, main_axes(space))
        met = replace(
            self, wild=sample.limit.reshape(self.scale.shape) if spares and sample.limit.any() else None
        )
        if self.level is None or self.is_rician:  # A Rician scale sets the floor, so it must not move.
            return met
        seen = sample.values
        level = self.level.for_other_data(self.scale.ravel(), seen)
        # No light and no read noise is still no reason to leave the rest of the data alone.
        mean = level.over(seen, np.dtype(np.float64)).reshape(len(seen), -1).mean(axis=1).clip(1e-6)
        scale = self.scale * np.sqrt(mean).reshape(self.scale.shape)
        return replace(met, scale=scale, level=replace(level.times(1 / mean), floor=level.floor))

    @staticmethod
    def concatenate(models: Sequence["NoiseModel"]) -> "NoiseModel":
        """One model for the items of all, of the most general kind among them."""
        if len(models) == 1:
            return models[0]
        parts: Any = {}
        for name in _BY_ITEM:
            given = [getattr(model, name) for model in models]
            if (like := next((each for each in given if each is not None), None)) is not None:
                absent = (np.zeros((len(model.scale), *like.shape[1:])) for model in models)
                parts[name] = np.concatenate(
                    [b if a is None else a for a, b in zip(given, absent, strict=True)]
                )
        if ndim := max(model.spectrum.ndim if model.spectrum else 0 for model in models):
            spectra = [model.spectrum or Spectrum.white(model.scale.shape, ndim) for model in models]
            parts["spectrum"] = Spectrum(np.concatenate([each.power for each in spectra]))
        if any(model.level for model in models):
            parts["level"] = Level.concatenate(
                [model.level or Level.flat(model.scale.size) for model in models]
            )
        notes = tuple(dict.fromkeys(note for model in models for note in model.notes))
        noted = {
            note: np.concatenate([m.noted.get(note, np.full(len(m.scale), note in m.notes)) for m in models])
            for note in notes
        }
        return replace(models[0], notes=notes, noted=noted, **parts)
