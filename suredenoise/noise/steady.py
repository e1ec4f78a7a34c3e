"""The spectrum of whatever is steady, for when the caller says that the noise is correlated.

It is measured scale by scale in the flattest blocks. Noise is correlated over a short range, so its power
levels off toward coarse scales, while that of a signal goes on rising.
"""

import math
from functools import lru_cache, reduce

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.noise.blocks import (
    SIDE,
    TINY,
    Blocks,
    among_live,
    averaging,
    cut,
    grid_of,
    halved,
    mean_of,
    mostly,
    numbers,
    picked,
    quantiles,
    ramp,
    waves,
    weighted_mean,
)
from suredenoise.noise.sample import Sample
from suredenoise.noise.spectrum import along_axes, knots, responses

EVEN = 0.5
"""With this share of flat blocks, the data is noise throughout."""

_AS_FLAT = 0.7
"""The share of blocks of pure noise that count as being as flat as the flattest."""
_START = {1: 0.25, 2: 0.05}
"""The share of blocks that are the flattest. The low quantiles of a few frequencies are erratic."""
_MANY_BLOCKS = {1: 80, 2: 50}
_LEVELLING = {1: 0.65, 2: 0.45}
"""In logarithms, the most that noise rises at one level, against its rise at the level before."""
_BLANK = (3.0, 2.5)
_MOST_OCTAVES = 10
_ROUNDS = 12


def steady_power(sample: Sample) -> tuple[Array, Array]:
    """Each row's spectrum at the `knots`, in the sample's units, and its share of flat blocks."""
    ndim, rows = sample.ndim, len(sample.values)
    reach = numbers(ndim).max(axis=0)
    finest, second = reach >= SIDE // 2, (reach >= SIDE // 4) & (reach < SIDE // 2)
    values, live = sample.values, sample.live.reshape(rows, -1, *grid_of(sample.values))
    tables, shares = [], []
    rise, trusted = np.full(rows, np.inf), np.ones(rows, bool)
    for octave in range(_MOST_OCTAVES):
        usable = mostly(cut(live, 2**octave).mean(axis=1))
        power = Blocks.of(values, sample.unit * 2 ** (octave * ndim / 2)).power
        table, share = _flattest(picked(power, among_live(usable)).astype(np.float64), ndim)
        if not octave:
            level = mean_of(np.log(table[:, finest]))
        measured, before = mean_of(np.log(table[:, second])), level
        trusted &= (share > EVEN) & (usable.sum(axis=1) >= _MANY_BLOCKS[ndim])
        level = np.where(
            trusted, measured, np.minimum(measured, before + _LEVELLING[ndim] * np.maximum(rise, 0))
        )
        rise = level - before
        # An edge or a tone raises a few frequencies far above the rest.
        peak = np.where(trusted | (octave == 0), np.inf, 2) * np.exp(measured)
        tables.append(np.minimum(table, peak[:, None]) * np.exp(level - measured)[:, None])
        shares.append(share)
        values = halved(values)
        if values.shape[1] * math.prod(grid_of(values)) < 4:
            break
    used = np.stack([second | finest & (octave == 0) for octave in range(len(tables))])
    return _smooth_spectrum(np.stack(tables), used, ndim), shares[0]


def _chi_squared_quantile(share: float, dof: float) -> float:
    """A quantile of chi-squared over its degrees of freedom, by Wilson and Hilferty's approximation."""
    normal = 4.91 * (share**0.14 - (1 - share) ** 0.14)  # Tukey's lambda distribution
    return float(1 - 2 / (9 * dof) + normal * math.sqrt(2 / (9 * dof))) ** 3


def _flattest(power: Array, ndim: int) -> tuple[Array, Array]:
    """Each frequency's power in the flattest blocks, and the share of blocks that are as flat.

    Half the frequencies pick the blocks in which the other half are measured, so that picking adds no bias.
    """
    order = numbers(ndim).sum(axis=0)
    odd, detail = order % 2 == 1, order >= 2
    # Signal shows first at low frequencies, so these weigh most in the choice.
    guides = np.stack([odd, ~odd]) * detail * np.where(numbers(ndim).max(axis=0) < SIDE // 2, 4, 1)
    dof = max(np.min(guides.sum(axis=1) ** 2 / np.square(guides).sum(axis=1)), 2)
    margin = _chi_squared_quantile(_AS_FLAT, dof) / _chi_squared_quantile(_START[ndim], dof)
    table = mean_of(power) + TINY
    for _ in range(3):
        # Frequencies with next to no noise, as after compression, must not decide.
        usual = table + mean_of(table[:, detail])[:, None] / 2
        energies = averaging(guides) / usual[:, None] @ power
        flat = (energies <= margin * quantiles(energies, (_START[ndim],))).astype(float)
        table = np.where(odd, weighted_mean(power, flat[:, 1:]), weighted_mean(power, flat[:, :1])) + TINY
    if ndim == 1:
        return table, flat.mean(axis=(1, 2))
    # Strongly correlated noise varies much from block to block by itself. Where no block stands out more than
    # that, the image is noise alone, and is taken as it is.
    middle, top = quantiles(np.add.reduce(energies, axis=1), (0.5, 0.95)).T
    is_blank = ramp(top / (middle + TINY), *_BLANK)
    table += is_blank[:, None] * (mean_of(power) + TINY - table)
    return table, np.maximum(flat.mean(axis=(1, 2)), is_blank)


@lru_cache
def _passed(octave: int, ndim: int) -> Array:
    """How much of each knot's power reaches each of a stretched block's coefficients along one axis."""
    return responses(np.repeat(waves(SIDE), 2**octave, axis=1) / 2 ** (octave / 2), ndim)


def _smooth_spectrum(tables: Array, used: Array, ndim: int) -> Array:
    """The power at the `knots` that gives the `used` entries of ``(octaves, rows, frequencies)``."""
    octaves, radius = len(tables), reduce(np.maximum.outer, [knots(ndim)] * ndim)
    tables, used = (x.reshape(octaves, -1, *[SIDE] * ndim) for x in (tables, used))
    passed = [np.stack([_passed(octave, ndim) for octave in range(octaves)])[:, *[None] * ndim]] * ndim

    def gather(entries: Array) -> Array:
        """At each knot, the sum of the entries, each weighted by how much it sees of that knot."""
        total: Array = along_axes([each.swapaxes(-1, -2) for each in passed], entries * used).sum(axis=0)
        return total

    # Below the lowest frequency that was measured, the spectrum goes on as it is there.
    seen = radius >= 0.99 / (SIDE << octaves - 1)
    rim = radius == radius[seen].min()
    cover = gather(np.ones_like(tables)) + 1e-30
    power = np.ones_like(cover)
    for _ in range(_ROUNDS):
        power *= np.exp(gather(np.log(tables / along_axes(passed, power[None]))) / cover)
        power[:, ~seen] = np.exp(np.log(power[:, rim]).mean(axis=1, keepdims=True))
    return power
