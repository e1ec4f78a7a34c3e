"""From a case to examples: the evidence on each row, and what each answer would cost given the truth."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import ndimage
from simulation.chance import pick

from suredenoise.core.gaps import fill_gaps, find_gaps
from suredenoise.engine import memory
from suredenoise.engine.arguments import check
from suredenoise.noise import choice
from suredenoise.noise.blocks import Blocks, cut
from suredenoise.noise.channels import mix
from suredenoise.noise.evidence import Survey, groups
from suredenoise.noise.floor import white_floor
from suredenoise.noise.rows import Mixing, row_evidence
from suredenoise.noise.sample import Sample
from suredenoise.noise.screen import screen_evidence
from suredenoise.noise.shapes import SHAPES, fit_shapes
from suredenoise.noise.wild import find_wild
from suredenoise.transform import Transform, find_wavelet

LOG_RATIOS = np.arange(-5, 7.1, 0.25)
"""Of an assumed variance to a band's true one, at which the error of SureShrink is tabulated."""
DEPTHS = {1: 8, 2: 5}
WAVELETS = {1: "sym8", 2: "sym4"}

_EDGES = np.exp(np.arange(-4, 5.01, 0.1))
_VISIBLE = 2e-3
"""In data with no noise, a change of this share of the range counts as doubling the error."""


class Subject:
    """A case as rows of one item, with its gaps filled and its wild values replaced as the library does."""

    def __init__(self, case, in_colour):
        stacks = [case.noisy, case.truth, case.twin]
        stacks = [np.moveaxis(x, -1, 0)[None, :, None] if in_colour else x[None, None, None] for x in stacks]
        missing = find_gaps(stacks[0])
        stacks = stacks if missing is None else [fill_gaps(x, missing) for x in stacks]
        self.sample = Sample.of(stacks[0], missing, tuple(range(stacks[0].ndim - 3)))
        self.noisy, self.truth, self.twin = (x[0].copy() for x in stacks)
        limit = np.where(self.sample.wild > 0, self.sample.limit, np.inf)
        places, middles = find_wild(self.noisy, np.abs(np.diff(self.noisy)), limit)
        # What the library leaves alone keeps its error.
        self.left = np.zeros(len(self.noisy))
        np.add.at(self.left, places[0], np.square(self.noisy - self.truth)[places] / self.noisy[0].size)
        self.noisy[places] = self.truth[places] = self.twin[places] = middles
        self.present = np.ones(self.noisy.shape) if missing is None else ~missing[0] * 1.0
        if case.noise.endswith(("clipped", "filled")):
            ends = (
                (self.noisy == self.noisy.min())
                | (self.noisy == self.noisy.max())
                | (self.noisy == self.truth)
            )
            self.present *= ndimage.uniform_filter(ends * 1.0, (1, 1) + (9,) * (ends.ndim - 2)) < 0.04
        self.survey = Survey.of(self.sample.blocks, self.sample.index, None)

    @cached_property
    def shapes(self):
        return fit_shapes(self.sample, self.survey)

    def scaled(self, unit):
        """The data and its noise, in each row's `unit`."""
        unit = unit.reshape(-1, *[1] * (self.noisy.ndim - 1))
        return (((self.noisy - origin) / unit).clip(-1e15, 1e15) for origin in (0, self.truth))


def screen_examples(case, _in_colour):
    """About how many decibels it would cost to take the noise for white, at the level as measured."""
    subject = Subject(case if case.noisy.ndim < 3 else first_channel(case), False)
    sample, (_, noise) = subject.sample, subject.scaled(subject.sample.unit)
    floor, present = white_floor(sample, None), subject.present + 1e-9
    total = np.average(np.square(noise), weights=present) + 1e-9
    miss = np.log(total / (floor[0] + 1e-9))

    def unevenness(powers, dof):
        return max(
            np.log(np.mean(powers) + 0.05 * total) - np.mean(np.log(powers + 0.05 * total)) - 1.3 / dof, 0
        )

    side = min(64 if sample.ndim == 1 else 16, *noise.shape[2:])
    cells = cut(np.square(noise) * present + total * (1 - present), side).mean(axis=1)
    bands = (groups(sample.ndim) @ Blocks.of(noise, np.ones(1)).power).mean(axis=-1)[0, 1:-2]
    cost = 3 * unevenness(cells, side**sample.ndim) + 3 * unevenness(bands, noise.size / len(bands) / 2)
    cost += 4 * max(miss**2 - 1 / sample.live.size, 0)
    rows = {"evidence": screen_evidence(sample, subject.survey, floor), "cost": [cost], "miss": [miss]}
    return {name: np.array(values)[floor > 1e-6] for name, values in rows.items()}


def first_channel(case):
    return replace(case, **{name: getattr(case, name)[..., 0] for name in ("truth", "noisy", "twin")})


def level_examples(case, in_colour):
    """A shape costs its gamma deviance from another draw of the noise, and the error that it leads to."""
    subject = Subject(case, in_colour)
    present = cut(subject.present, 4).mean(axis=1) + 1e-9
    power = cut(np.square(subject.twin - subject.truth) * subject.present, 4).mean(axis=1) / present
    share = present / present.sum(axis=1, keepdims=True)
    values, noise = subject.scaled(subject.sample.unit)
    before = np.square(noise).reshape(len(noise), -1).mean(axis=1)
    tables = _Tables(values, noise, before + 1e-30, np.zeros(1))

    def eased(variance):
        """Over its mean, with a floor: what little noise the quietest places have matters little."""
        return variance / (np.vecdot(variance, share)[:, None] + 1e-300) + 0.05

    costs = []
    for weights in np.eye(len(SHAPES)):
        level = subject.shapes.blended(np.tile(weights, (len(power), 1))).over(subject.noisy, np.dtype("f4"))
        variance = eased(cut(level, 4).mean(axis=1))
        deviance = np.log(np.vecdot(eased(power) / variance, share)) + np.vecdot(np.log(variance), share)
        errors, _, _, rest = tables.under(level)
        error = np.log(errors.sum(axis=(1, 2)) + rest) * (before > 0)
        costs.append(0.6 * deviance + 0.5 * error + np.maximum(error, 0))
    rows = {"evidence": subject.shapes.evidence, "costs": np.stack(costs, axis=1)}
    return {name: values[subject.sample.live.any(axis=1)] for name, values in rows.items()}


def spectrum_examples(case, in_colour):
    subject = Subject(case, in_colour)
    sample, ndim, rows = subject.sample, subject.sample.ndim, len(subject.noisy)
    # Callers can ask for an even level, so the judge must know what to do with one too.
    kind = "white" if int(np.nansum(np.abs(case.noisy)) * 1e3) % 12 == 0 else "auto"
    _, weights = choice.weigh_shapes(subject.shapes, ndim, kind)
    level, single = subject.shapes.blended(weights), np.dtype("f4")
    seen = level.over(sample.values, single)
    mixing = Mixing.of(sample, seen, rows) if in_colour else None
    parts = sample, seen, choice.level_summary(subject.shapes, weights)
    parts = parts if mixing is None else (mixing.mixed(sample), *map(mixing.averaged, parts[1:]))
    found = row_evidence(*parts[:2], mixing, parts[2], None)

    variance = level.over(subject.noisy, single)
    unit = sample.unit if mixing is None else np.where(mixing.scale[0] > 0, mixing.scale[0], np.inf)
    values, noise = subject.scaled(unit)
    if mixing is not None:
        values, noise = (mix(mixing.basis, x[None])[0] for x in (values, noise))
        variance = mixing.averaged(variance)
    flat = (rows, -1)
    is_clean = ~noise.reshape(flat).any(axis=1)
    extent = np.diff(np.quantile(values.reshape(flat)[:, ::7], (0.002, 0.998), axis=1), axis=0)[0]
    extent = np.where(values.reshape(flat).min(axis=1) < -1e3 * np.sqrt(found.reference), 0, extent)
    visible = np.square(_VISIBLE * np.maximum(extent, np.sqrt(found.reference))) + 1e-12
    total = np.square(noise).reshape(flat).mean(axis=1)
    before = np.where(is_clean, visible, total + subject.left / unit.ravel() ** 2)

    errors, bands, _, rest = _Tables(values, noise, before, LOG_RATIOS).under(variance)
    if case.noise != "real":
        # A wrong level must not earn anything by making up for the rule's own faults.
        errors = np.maximum(errors, errors[..., LOG_RATIOS == 0])
    live = subject.present + 1e-9
    true_level = (np.square(noise) * live).reshape(flat).sum(axis=1) / (variance * live).reshape(flat).sum(
        axis=1
    )
    powers = (groups(ndim) @ Blocks.of(noise / np.sqrt(variance), np.ones(rows)).power).mean(axis=-1)[:, :-2]
    powers = powers * (true_level / (powers.mean(axis=1) + 1e-30))[:, None]
    # Behind a filter, the white level is that below its edge.
    white_level = powers[:, 0] if "filtered" in case.noise else true_level
    is_white = not any(
        word in case.noise for word in ("blurred", "scanned", "resized", "jpeg", "real", "camera")
    )

    def log(power):
        return np.log((power.T / found.reference).T + 1e-7)

    examples = {
        "evidence": found.values,
        "errors": errors,
        "bands": log(bands),
        "rest": rest,
        "powers": log(powers),
        "total": log(np.where(is_clean, 0.01 * before, true_level)),
        "white": log(np.where(is_clean, 0.01 * before, white_level)),
        "is_white": np.full(rows, is_white),
        "is_clean": is_clean,
        "is_real": np.full(rows, case.noise == "real"),
        "weight": np.full(rows, 1.0) if rows == 1 else 0.25 + 1.25 * before / before.sum(),
    }
    return {name: np.asarray(x, "f4")[sample.live.any(axis=1)] for name, x in examples.items()}


def error_examples(case, in_colour):
    """The logarithm of the true error over SURE, for a mix of methods."""
    rng = np.random.default_rng(int(np.nansum(np.abs(case.noisy)) * 1e3) % 2**60)
    methods = {"sureshrink": 16, "james-stein": 2, "blend": 1.2, "universal": 0.6, "ebayes": 0.4}
    method = pick(rng, methods | {"nonlocal": 0.8 * (case.noisy.ndim > 1 and case.noisy.size < 30_000)})
    axes = range(case.noisy.ndim - in_colour)
    call = check(
        case.noisy, method, axes=axes, channel_axis=-1 if in_colour else None, workers=1, with_account=True
    )
    values, account = memory.run(call.job, call.source, call.runner)
    errors = np.nansum(np.square(values - case.truth), axis=tuple(axes)).ravel()
    sure = account.tally.errors.ravel()
    usable = (sure > 0) & (errors > 0)
    return {
        "evidence": account.tally.evidence(account.noise)[usable],
        "miss": np.log(errors[usable] / sure[usable]),
    }


class _Tables:
    """SureShrink's error over `before` in each band, at the `log_ratios` of assumed to true variance."""

    def __init__(self, values, noise, before, log_ratios):
        space, self.before, self.assumed = values.shape[2:], before, np.exp(log_ratios)[:, None]
        ndim, octaves = len(space), min(space).bit_length() - 1
        depth = max(octaves - (5 if ndim == 1 else 3), min(octaves - 1, 4 if ndim == 1 else 2))
        self.transform = Transform(find_wavelet(WAVELETS[ndim]), (min(depth, DEPTHS[ndim]),) * ndim)
        self.insides = [self.transform.interior(band, space) for band in self.transform.bands]
        self.z, self.e = (self._rows(self.transform.decompose(x.astype("f4"))) for x in (values, noise))
        self.count = DEPTHS[ndim] * (2**ndim - 1)

    def _rows(self, bands):
        parts = zip(bands, self.insides, strict=True)
        return [band[..., *inside].reshape(len(band), -1).astype(float) for band, inside in parts]

    def under(self, variance):
        """The errors, each band's true variance and its weight, and the error outside the bands."""
        rows, local = len(variance), self._rows(self.transform.variances(variance))
        errors, (bands, shares) = (
            np.zeros((rows, self.count, len(self.assumed))),
            np.zeros((2, rows, self.count)),
        )
        for at, (band, z, e, v) in enumerate(zip(self.transform.bands, self.z, self.e, local, strict=True)):
            shares[:, at] = band.share * v.mean(axis=1)
            bands[:, at] = np.maximum(np.mean(e * e, axis=1), 1e-3 * self.before) / v.mean(axis=1)
            for row in range(rows):
                errors[row, at] = band.share * self._errors(z[row], e[row], v[row], bands[row, at])
        rest = (1 - (shares * bands).sum(axis=1) / self.before).clip(1e-3)
        return errors / self.before[:, None, None], bands, shares, rest

    def _errors(self, z, e, local, level):
        """A histogram gives SURE and the true error at each threshold, for all and for the loud ones."""
        sigma, width, t = np.sqrt(local * level), len(_EDGES) + 1, _EDGES
        size = np.abs(z) / sigma
        bins = (np.log(size + 1e-9) * 10 + 41).clip(0, len(_EDGES)).astype(int) + width * (
            local > 3 * local.mean()
        )
        terms = (None, size * size, np.square(z - e), e * e, e * np.sign(z) * sigma, sigma * sigma, z * z)
        below = (
            np.array([np.bincount(bins, term, 2 * width) for term in terms])
            .reshape(-1, 2, width)
            .cumsum(axis=-1)
        )
        above, below = below[..., -1:] - below[..., :-1], below[..., :-1]
        true = below[2] + above[3] - 2 * t * above[4] + t * t * above[5]
        cap = 2 * np.log(len(z) + 1) * self.assumed
        sure = below[1].sum(axis=0) + above[0].sum(axis=0) * (t * t + 2 * self.assumed)
        usual = np.where(t * t <= cap, sure, np.inf).argmin(axis=1)
        loud = below[6, 1] + above[5, 1] * (t * t + 2 * self.assumed)
        loud = np.where(np.arange(len(t)) <= usual[:, None], loud, np.inf).argmin(axis=1)
        return (true[0, usual] + true[1, loud]) / len(z)
