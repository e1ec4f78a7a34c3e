"""The user's choices among a table's columns, and the record that the selected cells make."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.series.choice import (
    Choice,
    TwoReadings,
    choose_series,
    direction_of,
)
from suredenoise.core.series.order import MixedSeries, NoSeries
from suredenoise.core.series.roles import Columns, words_of
from suredenoise.io.record import FileError, ReadOptions, Record


class NoTable(FileError):
    """The file holds no table of measurements."""


class InDoubt(FileError):
    """A table can be read in two ways."""


class NoSuchColumn(FileError):
    """An option names a column that the table does not have."""


def select_columns(table: Columns, options: ReadOptions) -> Choice:
    """The series that the options name, or else those that the values show.

    Raises
    ------
    NoTable
        If nothing in it is a measured series.
    FileError
        If the options name a column that is absent or holds no numbers, or if two readings remain.
    """
    bars = _find_all(options.sigma_columns, table, "--sigma-columns")
    chosen = list(dict.fromkeys(_find_all(options.columns, table, "--columns")))
    if refused := set(chosen) & set(table.fixed):
        raise FileError(
            f"--columns: {table.label(min(refused))!r} holds formulas, the index, or numbers such as 217(15)"
        )
    if set(chosen) & set(bars):
        raise FileError("a column cannot be in both --columns and --sigma-columns")
    try:
        # The letter C asks to smooth across the columns, whatever they hold.
        choice = choose_series(
            table, direction_of(0 if "C" in (options.axes or ()) else options.axes), chosen, bars
        )
    except NoSeries as cause:
        raise NoTable(f"{cause}; to denoise it all the same, give --columns, or --axes 1 for rows") from None
    except MixedSeries as cause:
        raise InDoubt(f"{cause}, or give --columns to denoise down the rows as they are") from None
    except TwoReadings as cause:
        raise InDoubt(
            f"{cause}; give --axes 0 for a series in each column, --axes 1 for one in each row, "
            "or --axes 0,1 for an image"
        ) from None
    return replace(choice, sigma=_error_bars(choice, bars)) if bars else choice


def changes(choice: Choice, data: Array) -> tuple[Array, Array]:
    """`Choice.changes`, for values that a caller of `write` gives."""
    if data.shape != choice.data.shape:
        raise FileError(f"the table had shape {choice.data.shape}, but the new values have {data.shape}")
    return choice.changes(data)


def as_record(
    parts: Sequence[tuple[str, Choice]], format: str, metadata: Mapping[str, Any], left: Sequence[str] = ()
) -> Record:
    """One record for a file's named tables. `left` names the tables that are not among them."""
    first, *others = (
        Record(
            choice.data.copy(),  # so that edits in place still count as changes
            "CN" if choice.axis else "NC",
            metadata,
            format,
            name,
            choice.labels,
            breaks=choice.breaks,
            positions=choice.positions,
            positions_label=choice.positions_label,
            sigma=choice.sigma,
        )
        for name, choice in parts
    )
    columns = dict.fromkeys(f"{name} ({role})" for _, choice in parts for name, role in choice.left)
    return replace(first, others=tuple(others), left=(*columns, *left))


def _find_all(wanted: Sequence[str] | None, table: Columns, option: str) -> list[int]:
    """Each column by its name, or else its number or a range, or else its name in another case or unit."""
    labels = [table.label(i) for i in range(len(table.names))] if wanted else []
    places: dict[str, list[int]] = {}
    for index, label in enumerate(labels):
        places.setdefault(label, []).append(index)
    indices: list[int] = []
    for name in wanted or ():
        found, span = places.get(name), re.fullmatch(r"(\d+)(?:-(\d+))?", name)
        if not found and span and 1 <= int(span[1]) <= (last := int(span[2] or span[1])) <= len(labels):
            indices += range(int(span[1]) - 1, last)
            continue
        found = found or [i for i, label in enumerate(labels) if words_of(label) == words_of(name) != ""]
        if not found:
            listed = ", ".join(map(repr, labels[:20])) + (", ..." if len(labels) > 20 else "")
            raise NoSuchColumn(f"{option}: there is no column {name!r}; the columns are {listed}")
        if len(found) > 1:
            raise FileError(
                f"{option}: columns {found[0] + 1} and {found[1] + 1} are both {name!r}; give a number"
            )
        indices += found
    if text := [i for i in indices if np.isnan(table.numbers[i]).all()]:
        raise FileError(f"{option}: {labels[text[0]]!r} is not a column of numbers")
    return indices


def _error_bars(choice: Choice, bars: Sequence[int]) -> Array:
    count = len(choice.indices)
    if len(bars) not in (1, count):
        raise FileError(
            f"--sigma-columns names {len(bars)} columns; give one, or one for each of the {count} denoised"
        )
    sigma = replace(choice, indices=tuple(bars)).take(choice.table.readings)
    if np.any(sigma < 0):
        row = np.argwhere(sigma < 0)[0, 0]
        raise FileError(f"--sigma-columns: the error bar in data row {row + 1} is negative")
    return np.repeat(sigma, count // len(bars), axis=1)
