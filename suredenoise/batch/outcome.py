"""What became of each file, and the report that stores it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from suredenoise import __version__
from suredenoise.batch.settings import Settings
from suredenoise.io import FileError, Record
from suredenoise.io.atomic import atomic
from suredenoise.result import Result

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

    @staticmethod
    def of(part: Record, transformed_axes: tuple[int, ...], result: Result) -> "ArrayOutcome":
        return ArrayOutcome(
            name=part.name,
            shape=part.data.shape,
            axes=part.axes,
            transformed_axes=transformed_axes,
            labels=part.labels,
            wavelet=result.wavelet,
            levels=result.levels,
            noise=result.noise.as_dict(),
            summary=result.summary(),
            removed=result.removed,
            risk=result.risk,
            risk_interval=result.risk_interval,
            gain=result.gain,
            item_risks=np.asarray(result.item_risks).tolist(),
            dof=result.dof,
            missing=result.missing,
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


def read_report(path: Path) -> list[dict[str, Any]]:
    try:
        records = json.loads(path.read_bytes())
        if isinstance(records, list) and all(r["version"] == REPORT_VERSION and r["input"] for r in records):
            return records
    except (OSError, ValueError, TypeError, KeyError):
        pass
    raise FileError(f"{path} is not a report that can be continued; choose another name")


def write_report(
    path: Path, outcomes: list[Outcome], settings: Settings, earlier: list[dict[str, Any]] | None
) -> None:
    """Write one record for each file. Those of an `earlier` report stay, unless they were retried."""
    records = {record["input"]: record for record in earlier or ()}
    shared = {"version": REPORT_VERSION, "suredenoise": __version__}
    for outcome in outcomes:
        if outcome.status != "skipped" or outcome.input not in records:
            records[outcome.input] = shared | asdict(outcome) | {"settings": settings.as_dict()}
    with atomic(path, overwrite=settings.overwrite or earlier is not None) as temporary:
        temporary.write_text("[\n" + ",\n".join(map(json.dumps, records.values())) + "\n]\n")
