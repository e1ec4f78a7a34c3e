"""Running a lot of small files. Those of one shape go through the pipeline as one array, which is quicker."""

from collections.abc import Hashable

import numpy as np

from suredenoise.batch.discovery import Task
from suredenoise.batch.outcome import Outcome, attempt, failure
from suredenoise.batch.parts import denoise_alike
from suredenoise.batch.selection import select
from suredenoise.batch.settings import Settings
from suredenoise.batch.single import finish_task, read_task, write_task
from suredenoise.core.threads import SERIAL
from suredenoise.io import Record

_MOST_SAMPLES = 2**17
"""A larger file has enough arithmetic of its own to outweigh the calls."""


def run_together(tasks: list[Task], settings: Settings) -> list[Outcome]:
    """Each task's outcome, which is the same as it would be alone."""
    outcomes: dict[Task, Outcome] = {}
    alike: dict[Hashable, dict[Task, Record]] = {}
    for task in tasks:
        try:
            record = read_task(task, settings)
            if kind := _kind(record, settings):
                alike.setdefault(kind, {})[task] = record
            else:
                outcomes[task] = finish_task(task, record, settings)
        except Exception as error:
            outcomes[task] = failure(task, error)
    for records in alike.values():
        outcomes |= _as_one_array(records, settings)
    return [outcomes[task] for task in tasks]


def _kind(record: Record, settings: Settings) -> Hashable:
    """What the files of a stack must share, or `None` for a file that goes alone."""
    data = record.data
    is_plain = type(data) is np.ndarray and not (record.others or record.breaks) and record.sigma is None
    if not (is_plain and data.size <= _MOST_SAMPLES and settings.treats_items_apart):
        return None
    layout = select(record, settings).layout
    return (layout, data.dtype, record.axes, record.alpha) if layout.space else None


def _as_one_array(records: dict[Task, Record], settings: Settings) -> dict[Task, Outcome]:
    try:
        done = denoise_alike(list(records.values()), settings, SERIAL)
    except Exception:  # Alone, each file either succeeds or has its own cause.
        return {task: attempt(finish_task, task, record, settings) for task, record in records.items()}
    return {
        task: attempt(write_task, task, record, [part], settings)
        for (task, record), part in zip(records.items(), done, strict=True)
    }
