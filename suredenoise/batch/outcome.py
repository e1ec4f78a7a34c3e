"""What became of each file, and the report that stores it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from suredenoise import __version__
from suredenoise.batch.discovery import Task
from suredenoise.batch.parts import Denoised
from suredenoise.batch.settings import Settings
from suredenoise.io import FileError, Unsupported
from suredenoise.io.atomic import atomic
from suredenoise.io.tables.columns import NoTable

REPORT_VERSION = 1


@dataclass(frozen=True)
class ArrayOutcome:
    """The account of one array of a file, without its values."""

    name: str
    shape: tuple[int, ...]
    axes: str
    transformed_axes: tuple[int, ...]
    labels: tuple[str, ...]
    wavelet: str | None
    levels: int | None
    noise: dict[str, Any]
    summary: dict[str, str]
    removed: float
    risk: float | None
    risk_interval: tuple[float, float] | None
    gain: float | None
    item_risks: Any
    dof: float | None
    missing: int
    method: str
    components: int | None
    spikes: int | None
    """How many samples were replaced, if they were looked for."""
    noise_source: str
    """The file's own error bars or variance, if they gave the noise."""

    @staticmethod
    def of(done: Denoised, in_full: bool) -> "ArrayOutcome":
        """Only a report needs the noise `in_full`, which takes a twentieth of a small file's time."""
        part, result, noise = done.part, done.result, done.result.noise
        return ArrayOutcome(
            name=part.name,
            shape=part.data.shape,
            axes=part.axes,
            transformed_axes=done.selection.layout.space_axes,
            labels=part.labels,
            wavelet=result.wavelet,
            levels=result.levels,
            noise=noise.as_dict()
            if in_full
            else {"kind": noise.kind, "sigma": np.asarray(noise.sigma).tolist()},
            summary=result.summary(),
            removed=result.removed,
            risk=result.risk,
            risk_interval=result.risk_interval,
            gain=result.gain,
            item_risks=np.asarray(result.item_risks).tolist(),
            dof=result.dof,
            missing=result.missing,
            method=result.method,
            components=result.components,
            spikes=None if result.spikes is None else int(result.spikes.sum()),
            noise_source=done.noise_source,
        )


@dataclass(frozen=True)
class Outcome:
    input: str
    output: str
    status: Literal["done", "failed", "skipped", "ignored"]
    """``skipped``: the output was there already. ``ignored``: a folder's file that holds no data."""
    error: str | None = None
    arrays: tuple[ArrayOutcome, ...] = ()
    clipped: int = 0
    notes: tuple[str, ...] = ()
    left: tuple[str, ...] = ()
    """The file's columns or arrays that were not denoised."""


Finished = dict[Task, Outcome]
"""Tasks that ended together. The drafts of those that are done have yet to be moved into place."""


def failure(task: Task, error: Exception) -> Outcome:
    names = str(task.source), str(task.target)
    if task.optional and isinstance(error, NoTable | Unsupported):
        return Outcome(*names, "ignored", str(error))
    if isinstance(error, MemoryError):
        return Outcome(*names, "failed", "there is not enough memory")
    expected = isinstance(error, ValueError | TypeError | OSError)
    return Outcome(*names, "failed", str(error) if expected else f"unexpected {error!r}")


def unwritable(task: Task, error: OSError) -> FileError:
    """The system's own message would name the draft, or seem to be about the input."""
    return FileError(f"cannot write {task.target}: {(error.strerror or str(error)).lower()}")


def attempt(step: Callable[..., Outcome], task: Task, *arguments: Any) -> Outcome:
    """The outcome of a task's last step, or of its failure."""
    try:
        return step(task, *arguments)
    except Exception as error:
        return failure(task, error)


def as_record(outcome: Outcome, settings: Settings) -> dict[str, Any]:
    """What the report holds about a file."""
    return {
        "version": REPORT_VERSION,
        "suredenoise": __version__,
        **vars(outcome),
        "arrays": [vars(array) for array in outcome.arrays],
        "settings": settings.recorded,
    }


def read_report(path: Path) -> list[dict[str, Any]]:
    try:
        records = json.loads(path.read_bytes())
        if isinstance(records, list) and all(r["version"] == REPORT_VERSION and r["input"] for r in records):
            return records
    except (OSError, ValueError, TypeError, KeyError):
        pass
    raise FileError(f"{path} is not a report that can be continued; choose another name")


def write_report(
    path: Path, outcomes: list[Outcome], settings: Settings, earlier: list[dict[str, Any]]
) -> None:
    """Write one record for each file. The last of its `earlier` records stays, unless it was tried again."""
    records = {record["input"]: record for record in earlier}
    for outcome in outcomes:
        if outcome.status != "skipped" or outcome.input not in records:
            records[outcome.input] = as_record(outcome, settings)
    with atomic(path, overwrite=settings.replaces_extras) as temporary:
        temporary.write_text("[\n" + ",\n".join(map(json.dumps, records.values())) + "\n]\n")
