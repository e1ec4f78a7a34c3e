"""Denoising an array that stays on disk. One pass gives the account, and leaves the values in a stage."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from suredenoise.api import analyze_into
from suredenoise.batch.settings import Settings
from suredenoise.core.lazy_array import LazyArray, Mosaic, whole
from suredenoise.core.threads import Runner
from suredenoise.engine import job, memory
from suredenoise.engine.cluster import Cluster
from suredenoise.io import ReadOptions
from suredenoise.io.encoded import Mapper, in_threads
from suredenoise.io.staging import Staging
from suredenoise.methods import Method
from suredenoise.result import Result
from suredenoise.transform.wavelets import PERIODIC_MODES

_MOST_WRITERS = 4
"""Each holds a block, so more threads would make the memory grow with the machine."""


def streamed(options: ReadOptions, settings: Settings) -> ReadOptions:
    """The options that leave data on disk if it is denoised in tiles anyway. A periodic mode has no tiles."""
    return options if settings.mode in PERIODIC_MODES else replace(options, lazy_above=job.WHOLE_BYTES)


@dataclass(frozen=True)
class Streaming:
    staging: Staging
    cluster: Cluster | None

    def analyze(self, data: LazyArray, method: str | Method, **options: Any) -> Result:
        run_into = self.cluster.run_into if self.cluster else memory.run_into
        return analyze_into(self.staging.stage, run_into, data, method, **options)

    def mapper(self, runner: Runner) -> Mapper:
        """What writes the blocks of an output."""
        if self.cluster:
            return partial(self.cluster.map, runner=runner)
        return partial(in_threads, workers=min(runner.workers, _MOST_WRITERS))


def with_alpha(colours: LazyArray, source: LazyArray, axis: int) -> LazyArray:
    """New colours, followed along an axis by the source's alpha planes."""
    alpha = list(whole(source.shape))
    alpha[axis] = slice(colours.shape[axis], source.shape[axis])
    return Mosaic(
        source.shape, colours.dtype, [whole(colours.shape), tuple(alpha)], [colours, source[*alpha]]
    )
