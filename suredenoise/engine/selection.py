"""Picking the wavelet and its depth by SURE."""

import math
from dataclasses import replace

import numpy as np

from suredenoise.core.geometry import sample
from suredenoise.core.threads import SERIAL, Runner
from suredenoise.engine.job import Job
from suredenoise.engine.pipeline import prepare
from suredenoise.engine.source import Source
from suredenoise.methods import Method, Setting
from suredenoise.methods.frame import choose_transform
from suredenoise.methods.rules.sureshrink import SureShrink
from suredenoise.noise import Whitened
from suredenoise.stein.formulas import unbiased_risk
from suredenoise.transform import find_wavelet

_WAVELETS = ("haar", "db2", "db3", "sym4", "coif2", "sym6", "sym8", "coif4")
_SAMPLES = 2**19
_MOST_GROUPS = 4


def with_best_wavelet(job: Job, source: Source, runner: Runner) -> Job:
    """The job with one wavelet for all items, and one depth unless that is set, judged on a sample."""
    if job.method.transform(job.setting) is None:
        return job
    judge = job.method if job.method.is_continuous else SureShrink()
    groups = job.groups()
    groups = groups[:: math.ceil(len(groups) / _MOST_GROUPS)]
    budget = _SAMPLES // len(groups)
    side = round(budget ** (1 / len(job.layout.space))) // 2
    samples = []
    for group in groups:
        _, data, seen = prepare(job, group, source.read(job, job.fitted_regions(group)), runner)
        samples.append((data.map(lambda stack: sample(stack, budget, side)), seen.spectrum))

    def best(settings: list[Setting]) -> Setting:
        def risk(setting: Setting) -> float:
            return sum(_risk(judge, data, replace(setting, spectrum=spectrum)) for data, spectrum in samples)

        return settings[int(np.argmin(runner.map(risk, settings)))]

    setting = best([replace(job.setting, wavelet=find_wavelet(name)) for name in _WAVELETS])
    if setting.levels is None:
        usual = max(choose_transform(setting).depths)
        setting = best([replace(setting, levels=depth) for depth in range(max(usual - 2, 1), usual + 3)])
    return replace(job, setting=setting)


def _risk(method: Method, data: Whitened, setting: Setting) -> float:
    """SURE per sample in whitened units, summed over rows, with each band weighted by its noise."""
    removal = method.fit(data, setting, SERIAL).apply(data, SERIAL, surveyed=True)
    assert removal.covariance is not None
    residual = np.square(removal.values).mean(axis=tuple(range(2, data.values.ndim)), dtype=np.float64)
    return float(unbiased_risk(residual, np.ones_like(residual), removal.covariance).sum())
