"""Telling the user what became of their files."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

import numpy as np

from suredenoise.batch.outcome import ArrayOutcome, Outcome

_MOST_LISTED = 8
_LONGEST_LIST = 140


def _listed(names: Sequence[str]) -> str:
    """The first name, and as many more as make a short line."""
    lengths = itertools.accumulate(len(name) + 2 for name in names[:_MOST_LISTED])
    count = max(sum(length <= _LONGEST_LIST for length in lengths), 1)
    return ", ".join(names[:count]) + (f" and {len(names) - count:,} more" if len(names) > count else "")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def describe_file(outcome: Outcome) -> Iterator[str]:
    yield f"{outcome.input} -> {outcome.output}"
    for array in outcome.arrays[:_MOST_LISTED]:
        if len(outcome.arrays) > 1 or (array.name and outcome.left and "N" not in array.axes):
            yield f"  {array.name or 'array'} {array.shape}:"
        for label, text in _rows(array):
            yield f"  {label:<9}{text}"
    if len(outcome.arrays) > _MOST_LISTED:
        yield f"  and {len(outcome.arrays) - _MOST_LISTED} more arrays, which --report lists"
    if outcome.left:
        yield f"  left     {_listed(outcome.left)}"
    if outcome.clipped:
        yield f"  clipped  {_counted(outcome.clipped, 'value')} to the range that the file stores"


def _rows(array: ArrayOutcome) -> Iterator[tuple[str, str]]:
    if changed := _series(array):
        yield changed
    elif array.axes == "??" and len(array.transformed_axes) == 2:
        yield "axes", f"both of {array.shape}, as one image; for a signal in each row, give --axes -1"
    elif array.axes == "??" or (len(array.shape) > 2 and array.axes != "YXS"):
        axes = ", ".join(array.axes[axis].replace("?", str(axis)) for axis in array.transformed_axes)
        yield "axes", f"{axes or 'none'} of {array.axes.strip('?')} {array.shape}".replace("  ", " ")
    for topic, text in array.summary.items():
        yield topic, f"{text}, from {array.noise_source}" if topic == "model" and array.noise_source else text
        if topic == "error" and array.axes == "NC" and np.size(array.item_risks) == len(array.labels) > 1:
            risks = zip(array.labels, array.item_risks, strict=True)
            yield "", _listed([f"{label}: {math.sqrt(risk):.3g}" for label, risk in risks])


def _series(array: ArrayOutcome) -> tuple[str, str] | None:
    """Which series of a table or a recording were denoised."""
    if array.axes == "CN":
        return "rows", f"{array.shape[0]:,} series of {array.shape[1]:,} points"
    return ("columns", _listed(array.labels)) if array.axes == "NC" and array.labels else None


def describe_batch(outcomes: list[Outcome], method: str) -> Iterator[str]:
    statuses = Counter[str](outcome.status for outcome in outcomes)
    words = {
        "failed": "failed",
        "skipped": "skipped since the output exists",
        "ignored": "held nothing to denoise",
    }
    rest = "".join(f", {statuses[status]} {text}" for status, text in words.items() if statuses[status])
    arrays = [array for outcome in outcomes for array in outcome.arrays]
    yield f"{_counted(statuses['done'], 'file')} denoised with {method}{rest}"
    if (picked := Counter(array.method for array in arrays)).keys() - {method}:
        yield "  method   " + ", ".join(f"{name} in {count}" for name, count in picked.most_common())
    if arrays and arrays[0].components is not None:
        yield f"  joint    {arrays[0].summary['joint']}"
    if kinds := Counter(array.noise["kind"] for array in arrays):
        yield "  model    " + ", ".join(f"{kind} in {count}" for kind, count in kinds.most_common())
        yield f"  removed  {median(array.removed for array in arrays):.3g} rms (median)"
    if spikes := [array.spikes for array in arrays if array.spikes is not None]:
        yield f"  spikes   {_counted(sum(spikes), 'sample')} replaced (at most {max(spikes):,} in one array)"
    if gains := [array.gain for array in arrays if array.gain is not None]:
        typical, least, most = (round(pick(gains), 1) + 0 for pick in (median, min, max))
        change = f"about {typical} dB less than before" if typical > 0 else "no less than before"
        yield f"  error    {change} (median; {least} to {most} dB)"
    if unknown := len(arrays) - len(gains):
        topic = "" if gains else "error"
        yield f"  {topic:<9}no estimate for {unknown:,} of {_counted(len(arrays), 'array')}"
    changed = Counter(_series(array) or ("arrays", array.name) for array in arrays)
    left = Counter(("left", _listed(outcome.left)) for outcome in outcomes)
    for (topic, text), count in (*changed.most_common(_MOST_LISTED), *left.most_common(_MOST_LISTED)):
        if text:
            yield f"  {topic:<9}{text} (in {count})"
    if clipped := sum(outcome.clipped for outcome in outcomes):
        yield f"  clipped  {_counted(clipped, 'value')} to the range that the files store"


def warnings(outcomes: list[Outcome]) -> Iterator[str]:
    """Each note once, with the files that it is about, and then each failure."""
    about: dict[str, list[str]] = {}
    for outcome in outcomes:
        for note in (f"Left out: {outcome.error}.",) if outcome.status == "ignored" else outcome.notes:
            about.setdefault(note, []).append(outcome.input)
    for note, files in about.items():
        which = "every file" if len(files) == len(outcomes) else _listed(files)
        yield f"note: {note}" + (f" ({which})" if len(outcomes) > 1 else "")
    failed = [outcome for outcome in outcomes if outcome.status == "failed"]
    if len(failed) > 1 and len({outcome.error for outcome in outcomes if outcome.status != "ignored"}) == 1:
        yield f"error: {_listed([outcome.input for outcome in failed])}: {failed[0].error}"
    else:
        yield from (f"error: {outcome.input}: {outcome.error}" for outcome in failed)
