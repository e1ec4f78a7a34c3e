"""Picking the method, the wavelet and its depth by SURE, on a sample."""

import math
from dataclasses import replace

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.blas import single_threaded_blas
from suredenoise.core.geometry import sample
from suredenoise.core.threads import SERIAL, Runner
from suredenoise.engine.arguments import Call
from suredenoise.engine.job import Job
from suredenoise.engine.mosaic import recognised
from suredenoise.engine.pipeline import prepare
from suredenoise.engine.source import Source
from suredenoise.methods import METHODS, Method, Setting
from suredenoise.methods.base import noise_like
from suredenoise.methods.blend import Blend
from suredenoise.methods.frame import choose_transform
from suredenoise.methods.joint import Joint
from suredenoise.methods.rules.sureshrink import SureShrink
from suredenoise.noise import Spectrum, Whitened
from suredenoise.stein.formulas import unbiased_risk
from suredenoise.stein.probe import Probe, probe_stream, signs
from suredenoise.transform import find_wavelet

_WAVELETS = ("haar", "db2", "db3", "sym4", "coif2", "sym6", "sym8", "coif4")
_WAVELET_SAMPLES = 2**19
_METHOD_SAMPLES = 2**16
_LEAST_JOINT_SAMPLES = 2**12
_REFITTED_STEP = 0.2
_MOST_PROBES = 4
_FAVOURITE, _DOUBT = Blend(), 2.5
"""The method that is seldom far from the best, and by how many standard errors another must beat it."""
_MOST_GROUPS = 4


Samples = list[tuple[Whitened, Spectrum | None]]


def settled(call: Call) -> Job:
    """The job with one method, wavelet and depth for all its items, where the caller left those to SURE."""
    job, runner = call.job, call.runner.quiet
    # Lazy data that is only denoised is not read yet, so its tasks look for a mosaic themselves.
    if not call.contents.is_lazy:
        job = recognised(job, [call.source])
    elif job.is_mosaic is None and (job.with_account or call.picks_method or call.picks_wavelet):
        batches = job.batches()
        job = recognised(job, call.source.sample(job, batches[len(batches) // 2]))
    if call.picks_method:
        job = _with_best_method(job, _samples(job, call.source, _METHOD_SAMPLES, runner), runner)
    if call.picks_wavelet and job.method.transform(job.setting):
        job = _with_best_wavelet(job, _samples(job, call.source, _WAVELET_SAMPLES, runner), runner)
    return job


def _samples(job: Job, source: Source, budget: int, runner: Runner) -> Samples:
    groups = job.groups()
    groups = groups[:: math.ceil(len(groups) / _MOST_GROUPS)]
    budget //= len(groups)
    if job.is_joint:
        budget = max(4 * budget // math.prod(job.layout.row_shape), _LEAST_JOINT_SAMPLES)
    side = round(budget ** (1 / len(job.layout.space))) // 2
    samples = []
    for group in groups:
        _, data, seen = prepare(job, group, source.read(job, job.fitted_regions(group)), runner)
        samples.append((data.map(lambda stack: sample(stack, budget, side)), seen.spectrum))
    return samples


@single_threaded_blas
def _with_best_method(job: Job, samples: Samples, runner: Runner) -> Job:
    def tried(method: Method) -> tuple[float, Array]:
        method = Joint(method) if job.is_joint else method
        trials = [_probed(method, data, replace(job.setting, spectrum=s), runner) for data, s in samples]
        return sum(risk for risk, _ in trials), np.concatenate([removed.ravel() for _, removed in trials])

    methods = [method for kind in METHODS.values() if (method := kind()).suits(len(job.layout.space))]
    trials = {method: tried(method) for method in methods}

    def score(method: Method) -> float:
        """The difference of two SUREs scatters by twice the distance between the estimates."""
        risk, removed = trials[method]
        return risk + 2 * _DOUBT * float(np.linalg.norm(removed - trials[_FAVOURITE][1]))

    best = min(methods, key=score)
    return replace(job, method=Joint(best) if job.is_joint else best)


def _probed(method: Method, data: Whitened, setting: Setting, runner: Runner) -> tuple[float, Array]:
    """SURE in whitened units less a constant, and what is removed. All methods meet the same probes.

    The method is fitted again on the nudged data, so that SURE counts the parameters that it picks. Those can
    jump, which a long step averages over.
    """

    def removed(values: Array) -> Array:
        each = replace(data, values=values.astype(data.values.dtype))
        return method.fit(each, setting, runner).apply(each, runner).values

    def covariance(number: int) -> float:
        white = signs(probe_stream(2, number), data.values.shape)
        probe = Probe(noise_like(data, setting, white), _REFITTED_STEP)
        return float(np.sum(probe.direction * probe.response(removed(probe.nudged(data.values)), before)))

    before, probes = (
        removed(data.values),
        min(math.ceil(_METHOD_SAMPLES / 4 / data.values.size), _MOST_PROBES),
    )
    return float(np.sum(before**2) - 2 * np.mean([covariance(number) for number in range(probes)])), before


def _with_best_wavelet(job: Job, samples: Samples, runner: Runner) -> Job:
    judge = job.method if job.method.is_continuous and not job.is_joint else SureShrink()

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
