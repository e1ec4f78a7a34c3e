"""The method that wraps another to denoise all the rows of a stack together."""

import itertools
import math
from dataclasses import dataclass, field, replace

import numpy as np

from suredenoise.core.arrays import LEADING, Array, Region, cut
from suredenoise.core.geometry import Reach
from suredenoise.core.threads import SERIAL, Runner
from suredenoise.methods.base import Fit, Method, Removal, Setting
from suredenoise.methods.joint.choices import Choices
from suredenoise.methods.joint.gaps import bridged, spikes
from suredenoise.methods.joint.items import Items
from suredenoise.methods.joint.projection import SHOWN, shown
from suredenoise.methods.joint.shared import Principal, removed_together
from suredenoise.methods.joint.ways import best_way, window_side
from suredenoise.noise import Whitened
from suredenoise.result import Components
from suredenoise.transform import PERIODIC_MODES, Transform

_HALO = 32
_OVERLAP = 0.25
_WINDOWS_AT_ONCE = 16


@dataclass(frozen=True)
class Joint(Method):
    """Matrix James–Stein across the items and channels, with another method along them."""

    inner: Method

    def __post_init__(self) -> None:
        vars(self).update(name=self.inner.name, probe_step=self.inner.probe_step)

    @property
    def is_continuous(self) -> bool:
        return self.inner.is_continuous

    def check(self, setting: Setting) -> None:
        self.inner.check(setting)

    def transform(self, setting: Setting) -> Transform | None:
        return self.inner.transform(setting)

    def reach(self, setting: Setting) -> Reach:
        """Each tile finds its own components, so tiles are as good as the whole though not equal to it."""
        ndim = len(setting.shape)
        return Reach(
            setting.shape if setting.mode in PERIODIC_MODES else (_HALO // ndim,) * ndim, (1,) * ndim
        )

    def fit(self, data: Whitened, setting: Setting, runner: Runner) -> "JointFit":
        return JointFit(self.inner, replace(setting, shape=data.values.shape[LEADING:]))


@dataclass(frozen=True)
class JointFit(Fit):
    """Its choices are made when it is first applied, and hold for data near that."""

    method: Method
    setting: Setting
    choices: Choices = field(default_factory=Choices)

    def apply(self, data: Whitened, runner: Runner, surveyed: bool = False) -> Removal:
        items, unit = Items.of(data, self.setting)
        spiky = self.choices.once("spikes", lambda: spikes(items.values))
        items = replace(items, values=bridged(items.values, spiky))
        principal = Principal.of(items, self.choices)
        way = self.choices.once("way", lambda: best_way(items, principal))
        if way == "apart":
            del items, principal
            fit = self.choices.once("alone", lambda: self.method.fit(data, self.setting, runner.quiet))
            return replace(fit.apply(data, runner, surveyed), bands=(), components=Components("apart"))
        if way == "whole":
            removed, found = removed_together(items, principal, self.method, self.choices, runner)
        else:
            strengths = np.sqrt(principal.energies / items.bulk.edge)
            basis = shown(items, principal.loadings[:, :SHOWN].T @ principal.centred)
            del principal
            removed, rank = self._in_windows(items, runner)
            found = Components("windows", rank, basis, strengths)
        if spiky is not None:
            removed[spiky] = 0
        if unit is not None:
            removed *= unit
        return Removal(
            removed.reshape(data.values.shape).astype(data.values.dtype, copy=False), components=found
        )

    def _in_windows(self, items: Items, runner: Runner) -> tuple[Array, int]:
        """The weighted mean of what overlapping windows remove, and their median number of components."""
        space = items.values.shape[2:]
        side = window_side(space, len(items.values))
        windows = list(itertools.product(*(_spans(length, side) for length in space)))
        removed, ranks = np.zeros_like(items.values), list[int]()

        def one(window: tuple[tuple[slice, Array], ...]) -> tuple[Region, Array, int]:
            region, weights = zip(*window, strict=True)
            part, choices = items[region], self.choices.once(str(region), Choices)
            change, found = removed_together(part, Principal.of(part, choices), self.method, choices, SERIAL)
            change *= math.prod(np.ix_(*weights))
            return region, change, found.count

        for start in range(0, len(windows), _WINDOWS_AT_ONCE):
            for region, change, rank in runner.quiet.map(one, windows[start : start + _WINDOWS_AT_ONCE]):
                cut(removed, region)[...] += change
                ranks.append(rank)
            runner.report(len(ranks) / len(windows))
        return removed, round(float(np.median(ranks)))


def _spans(length: int, side: int) -> list[tuple[slice, Array]]:
    """Overlapping windows along one axis, with weights that fall toward their ends and add up to 1."""
    count = max(round((length - _OVERLAP * side) / ((1 - _OVERLAP) * side)), 1)
    side = math.ceil(length / (count - (count - 1) * _OVERLAP))
    spans = [
        slice(start, start + side)
        for start in np.linspace(0, length - side, count).round().astype(int).tolist()
    ]
    taper, total = np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5, np.zeros(length)
    for span in spans:
        total[span] += taper
    return [(span, (taper / total[span]).astype(np.float32)) for span in spans]
