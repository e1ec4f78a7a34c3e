"""Running a job as a Dask graph, with one single-threaded task for each portion."""

import itertools
import uuid
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any

import dask.array as da
from dask.delayed import Delayed
from dask.graph_manipulation import bind, clone
from dask.highlevelgraph import HighLevelGraph

from suredenoise.core.arrays import Array, Region
from suredenoise.core.lazy_array import assemble, is_dask, overlap, shape_of, within
from suredenoise.core.threads import Runner
from suredenoise.engine.job import Group, Job
from suredenoise.engine.pipeline import Account
from suredenoise.engine.source import Source, view
from suredenoise.engine.tasks import (
    denoise_portion,
    model_batch,
    plan_batch,
    portions,
    require_tiles,
    store_portion,
)
from suredenoise.noise import NoiseModel

_Key = tuple[Any, ...]


class _Layer:
    """Tasks under one name, with the Dask collections that they draw on."""

    def __init__(self, label: str) -> None:
        self.token = uuid.uuid4().hex
        self.name = f"suredenoise-{label}-{self.token}"
        self.tasks: dict[Any, Any] = {}
        self.inputs: dict[int, Any] = {}
        self._edges: dict[int, list[list[int]]] = {}

    def add(self, label: str, function: Callable[..., Any], *arguments: Any) -> _Key:
        """A task whose arguments are keys or lists of keys. Dask never looks into a `partial`'s own."""
        key = (f"suredenoise-{label}-{self.token}", len(self.tasks))
        self.tasks[key] = (function, *arguments)
        return key

    def source(self, source: Source, region: Region) -> _Key:
        return self.add("source", Source, *(self._region(a, region) for a in (source.values, source.sigma)))

    def _region(self, array: Any, region: Region) -> Any:
        """A region of a Dask array comes from its chunks. Any other is read by the task that needs it."""
        if not is_dask(array):
            return None if array is None else (partial(_given, view(array, region)),)
        if id(array) not in self.inputs:
            self.inputs[id(array)] = array
            self._edges[id(array)] = [[0, *itertools.accumulate(lengths)] for lengths in array.chunks]
        edges = self._edges[id(array)]
        ranges = [
            [i for i in range(bisect_right(e, s.start) - 1, bisect_left(e, s.stop)) if e[i] < e[i + 1]]
            for e, s in zip(edges, region, strict=True)
        ]
        places, keys = [], []
        for index in itertools.product(*ranges):
            chunk = tuple(slice(*e[i : i + 2]) for e, i in zip(edges, index, strict=True))
            shared, key = overlap(chunk, region), (array.name, *index)
            places.append(within(shared, region))
            keys.append(
                key if shared == chunk else self.add("cut", partial(_copy, within(shared, chunk)), key)
            )
        return partial(assemble, shape_of(region), array.dtype, places), keys

    def graph(self) -> Any:
        return HighLevelGraph.from_collections(self.name, self.tasks, list(self.inputs.values()))

    def gathered(self, function: Callable[..., Any], keys: list[Any]) -> Any:
        """The delayed value of a function of the results of tasks."""
        self.tasks[self.name] = (function, keys)
        return Delayed(self.name, self.graph())


def _given(value: Any) -> Any:
    return value


def _copy(region: Region, chunk: Array) -> Array:
    return chunk[region].copy()  # A view would keep the whole chunk in memory.


def _on_samples(layer: _Layer, function: Callable[..., Any], job: Job, source: Source) -> list[_Key]:
    def task(batch: Group) -> _Key:
        sample = [layer.source(source, region) for region in job.fitted_regions(batch)]
        return layer.add("fit", partial(function, job, batch), sample)

    return [task(batch) for batch in job.batches()]


def _denoised(layer: _Layer, job: Job, source: Source, step: partial[Any]) -> list[list[tuple[Region, _Key]]]:
    """For each batch, the core of each portion and the task that takes this `step` on it."""
    require_tiles(job)
    grid, label = portions(job), step.func.__name__
    plans: list[Any] = [None] * len(grid)
    if job.is_tiled:
        fitting = _Layer("plans")
        plans = _on_samples(fitting, plan_batch, job, source)
        planned = layer.inputs[id(fitting)] = fitting.gathered(len, plans)

        # The sample touches chunks all over the array. Tiles get their own copies of those tasks, or the
        # chunks would stay in memory. Nor may idle threads load the rest while the only plan is fitted.
        def later(array: Any) -> Any:
            return array if not is_dask(array) else bind(array, planned) if len(plans) == 1 else clone(array)

        source = Source(later(source.values), later(source.sigma))
    return [
        [(p.core, layer.add(label, partial(step, p), plan, layer.source(source, p.outer))) for p in parts]
        for parts, plan in zip(grid, plans, strict=True)
    ]


def denoise(job: Job, source: Source) -> Any:
    """A Dask array with the input's chunks, if it has any."""
    layer, given = _Layer("values"), source.values
    if not job.layout.space:
        return (given if is_dask(given) else da.from_array(given, name=False, asarray=True)).astype(job.dtype)
    step = partial(denoise_portion, replace(job, with_account=False))
    cores = [core for parts in _denoised(layer, job, source, step) for core in parts]
    starts = [sorted({region[axis].start for region, _ in cores}) for axis in range(given.ndim)]
    for region, key in cores:
        index = (bisect_left(at, span.start) for at, span in zip(starts, region, strict=True))
        layer.tasks[layer.name, *index] = (itemgetter(0), key)
    chunks = tuple(
        tuple(stop - start for start, stop in itertools.pairwise([*at, length]))
        for at, length in zip(starts, given.shape, strict=True)
    )
    meta = given._meta.astype(job.dtype) if is_dask(given) else None
    values = da.Array(layer.graph(), layer.name, chunks, dtype=job.dtype if meta is None else None, meta=meta)
    # The peer-to-peer method would drop masks.
    return values.rechunk(getattr(given, "chunks", chunks), method="tasks")


def run_into(out: Any, job: Job, source: Source, runner: Runner, cluster: Any = None) -> Account | None:
    """Take the account, and assign each portion to its region of `out` unless that is `None`."""
    layer = _Layer("account")
    grid = _denoised(layer, job, source, partial(store_portion, job, out))
    keys = [key for parts in grid for _, key in parts]
    accounts = iter(_compute(layer, keys, runner, cluster))
    return Account.of_items([Account.of_tiles([next(accounts) for _ in parts]) for parts in grid])


def fit_noise_model(job: Job, source: Source, runner: Runner) -> NoiseModel:
    layer = _Layer("noise")
    keys = _on_samples(layer, model_batch, job, source)
    return NoiseModel.concatenate(_compute(layer, keys, runner))


def _compute(layer: _Layer, keys: list[_Key], runner: Runner, cluster: Any = None) -> Any:
    """The tasks' results, from a `Cluster` or else the scheduler that the caller has set up."""
    value = layer.gathered(list, keys)
    if cluster is not None:
        return cluster.gather(cluster.client.get(value.dask, keys, sync=False), runner)

    def finished(_key: Any, _result: Any, _graph: Any, state: dict[str, Any], _worker: Any) -> None:
        done = len(state["finished"])
        runner.report(done / (done + sum(len(state[name]) for name in ("waiting", "ready", "running"))))

    callbacks = {"callbacks": [(None, None, None, finished, None)]} if runner.progress else {}
    answer = value.compute(num_workers=runner.workers, **callbacks)
    runner.report(1)
    return answer
