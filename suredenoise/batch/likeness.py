"""Noticing, on a few of them, that the files of a batch would gain much together."""

from contextlib import suppress

import numpy as np

from suredenoise.api import analyze
from suredenoise.batch.discovery import Task
from suredenoise.batch.hints import central
from suredenoise.batch.related import require_a_match
from suredenoise.batch.selection import select
from suredenoise.batch.settings import Settings
from suredenoise.batch.single import read_input
from suredenoise.io import FileError, Record

_LEAST_FILES, _MOST_FILES = 6, 24
_MOST_SAMPLES = 2**22
"""Of all the files that are tried, which are read a second time."""


def joint_advice(tasks: list[Task], settings: Settings) -> str | None:
    """Never fails: the run itself says what is wrong with a file."""
    if settings.joint or len(tasks) < _LEAST_FILES:
        return None
    try:
        records = _sample(tasks, settings)
        if len(records) < _LEAST_FILES:
            return None
        require_a_match(records, settings)
        selections = [select(record, settings) for record in records.values()]
        layout = selections[0].layout
        stack = np.stack([selection.data[central(layout)] for selection in selections])
        axes = [axis + 1 for axis in layout.space_axes]
        joint = analyze(stack, noise="white", axes=axes, joint=True, workers=1)
        apart = analyze(stack, sigma=joint.noise.sigma, axes=axes, workers=1)
    except Exception:
        return None
    if joint.risk and apart.risk and joint.risk < apart.risk / 2:
        return "The files look related. With --joint the error should fall by half or more."
    return None


def _sample(tasks: list[Task], settings: Settings) -> dict[Task, Record]:
    """Files from all over the batch."""
    spread = np.linspace(0, len(tasks) - 1, min(len(tasks), _MOST_FILES)).astype(int)
    records, samples = dict[Task, Record](), 0
    for task in (tasks[at] for at in spread):
        if not task.source.is_file() or task.source.stat().st_size > _MOST_SAMPLES / _LEAST_FILES:
            continue
        with suppress(FileError):  # such as the notes that are kept beside the data
            record = read_input(task.source, settings.table)
            samples += sum(part.data.size for part in record.parts)
            if samples > _MOST_SAMPLES * min((len(records) + 1) / _LEAST_FILES, 1):
                break
            records[task] = record
    return records
