"""Denoising files that are related, with each one's help to the others."""

from collections import Counter
from collections.abc import Generator

import numpy as np

from suredenoise.batch.discovery import Task
from suredenoise.batch.given_noise import has_own_noise
from suredenoise.batch.outcome import Finished, Outcome, attempt, failure
from suredenoise.batch.parts import denoise_alike
from suredenoise.batch.selection import select
from suredenoise.batch.settings import Settings
from suredenoise.batch.single import Observer, read_task, write_task
from suredenoise.core.arrays import Array
from suredenoise.core.threads import Runner
from suredenoise.io import FileError, Record, TooLarge
from suredenoise.io.limits import in_memory, require_memory

_MOST_OFFSET = 0.25
"""Of a step along x. Files that differ by more have their features at other samples."""
_SECOND = np.timedelta64(1, "s")


def run_jointly(
    tasks: list[Task], wanted: list[Task], settings: Settings, runner: Runner, observer: Observer | None
) -> Generator[Finished, None, None]:
    """The outcomes of the `wanted` tasks. All are read, so that a resumed run gives the same values."""
    outcomes: dict[Task, Outcome] = {}
    by_source, records = {task.source: task for task in wanted}, dict[Task, Record]()
    try:
        for task in (by_source.get(task.source, task) for task in tasks if wanted and not task.problem):
            try:
                records[task] = in_memory(read_task(task, settings))
            except Exception as error:
                outcomes[task] = failure(task, error)
            runner.report(0.2 * len(records) / len(tasks))
            if len(records) == 1:
                _require_room(next(iter(records.values())), len(tasks))
        if records:
            outcomes |= _denoise(records, settings, runner.during(0.2, 1), observer)
    except Exception as error:
        outcomes |= {task: failure(task, error) for task in wanted if task not in outcomes}
    yield {task: outcomes[task] for task in wanted}


def _require_room(record: Record, count: int) -> None:
    try:
        require_memory(((count, *part.data.shape), part.data.dtype) for part in record.parts)
    except TooLarge as error:
        raise TooLarge(f"--joint holds all {count} files in memory, as if they were one: {error}") from None


def _denoise(
    records: dict[Task, Record], settings: Settings, runner: Runner, observer: Observer | None
) -> dict[Task, Outcome]:
    require_a_match(records, settings)
    stacks = [list(parts) for parts in zip(*(record.parts for record in records.values()), strict=True)]
    done = runner.during(0, 0.75).in_turn(lambda parts, each: denoise_alike(parts, settings, each), stacks)
    outcomes = {}
    for count, ((task, record), *parts) in enumerate(zip(records.items(), *done, strict=True), 1):
        if task.draft:
            outcomes[task] = attempt(write_task, task, record, parts, settings)
            if observer and len(outcomes) == 1:
                observer(parts[0])
        runner.report(0.75 + 0.25 * count / len(records))
    return outcomes


def require_a_match(records: dict[Task, Record], settings: Settings) -> None:
    """Raise a `FileError` that names a file which differs from most of the others."""
    forms = {task: _form(record, settings) for task, record in records.items()}
    usual = Counter(forms.values()).most_common(1)[0][0]
    model = next(task for task, form in forms.items() if form == usual)
    odd = {
        task: f"holds {form}, and {model.source} holds {usual}"
        for task, form in forms.items()
        if form != usual
    }
    if not odd:
        # If most files share an x axis, the median one has it.
        model = sorted(records, key=lambda task: _ends(records[task]))[len(records) // 2]
        odd = {
            task: f"has another x axis than {model.source}"
            for task, record in records.items()
            if not all(map(_same_positions, record.parts, records[model].parts))
        }
    if odd:
        task, difference = next(iter(odd.items()))
        others = f" ({len(odd) - 1} more differ too)" if len(odd) > 1 else ""
        raise FileError(
            f"--joint needs files that match, but {task.source} {difference}{others}; "
            "leave it out, or give one file at a time to join the items within each"
        )


def _form(record: Record, settings: Settings) -> str:
    """All that must be equal in the files of a stack, in words."""
    words = []
    for part in record.parts:
        layout = select(part, settings).layout
        traits = {
            " of complex values": part.data.dtype.kind == "c",
            " with its own noise levels": has_own_noise(part, settings),
            f" with gaps in time at {list(part.breaks)}": part.breaks,
        }
        along = f"along the axes {list(layout.space_axes)}"
        shape = " × ".join(map(str, layout.shape))
        words.append(f"{shape} samples {along}" + "".join(text for text, has in traits.items() if has))
    return " and ".join(words)


def _x(part: Record) -> Array | None:
    """Dates tell when a recording was made, so they count from its start."""
    positions, _ = part.x_axis() or (None, "")
    if positions is None or positions.dtype.kind not in "iufMm" or len(positions) < 2:
        return None
    return positions.astype(float) if positions.dtype.kind in "iuf" else (positions - positions[0]) / _SECOND


def _ends(record: Record) -> tuple[float, ...]:
    return () if (x := _x(record)) is None else (x[0], x[-1])


def _same_positions(part: Record, other: Record) -> bool:
    x, model = _x(part), _x(other)
    if x is None or model is None:
        return True
    return not np.any(np.abs(x - model) > _MOST_OFFSET * np.nanmedian(np.abs(np.diff(model))))
