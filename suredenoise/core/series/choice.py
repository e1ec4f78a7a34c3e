"""Picking the measured series from a table, or saying why none can be trusted."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.layout import SHORTEST_AXIS
from suredenoise.core.series.direction import DECISIVE, Span, evidence_for_rows, find_span, is_wrapped
from suredenoise.core.series.order import NoSeries, check_one_series, proven_series
from suredenoise.core.series.roles import (
    KEY_ROWS,
    Axis,
    Columns,
    Role,
    find_axis,
    find_roles,
    full_turns,
    is_ramp,
)
from suredenoise.core.series.sentinels import mask_sentinels
from suredenoise.core.series.timeline import find_breaks
from suredenoise.core.series.traits import Traits

Direction = Literal["columns", "rows", "wrapped"]

# In a table that has nothing better, the first of these that it has is taken for the measurement.
_LAST_RESORTS = (Role.ANGLE, Role.FLAG, Role.RAMP, Role.ERROR_BAR, Role.SETTING)


class TwoReadings(ValueError):
    """The series may run down the columns or along the rows."""


@dataclass(frozen=True, eq=False)
class Choice:
    """The cells to denoise: the columns at `indices`, of which spectra as rows take only some `rows`.

    `labels` name the series, `positions` are their x, and `left` has the name and role of each other column.
    """

    table: Columns
    direction: Direction
    indices: tuple[int, ...]
    labels: tuple[str, ...]
    left: tuple[tuple[str, str], ...]
    positions: Array | None = None
    positions_label: str = ""
    rows: Array | None = None
    sigma: Array | None = None

    @property
    def axis(self) -> int:
        """The axis of `data` along which the series run."""
        return int(self.direction == "rows")

    @property
    def breaks(self) -> tuple[int, ...]:
        return () if self.positions is None else find_breaks(self.positions)

    def take(self, by_column: Array) -> Array:
        """The selected entries of an array with a row for each column, laid out as in the table."""
        block = by_column[list(self.indices)].T
        if self.direction == "wrapped":
            filled = np.flatnonzero(~np.isnan(self.table.numbers[list(self.indices)].T))
            return block.reshape(-1, 1)[: filled[-1] + 1]
        return block if self.rows is None else block[self.rows]

    @cached_property
    def _turns(self) -> Array:
        return full_turns(self.table.traits)[list(self.indices)] * (self.direction == "columns")

    @cached_property
    def data(self) -> Array:
        """The values, with NaN for what is missing. Angles go on past the end of the circle."""
        if self.direction != "columns":
            block = self.take(self.table.numbers)
            return mask_sentinels(block) if self.axis else mask_sentinels(block.T).T
        data = self.take(self.table.readings)
        for k in np.flatnonzero(self._turns):
            present = ~np.isnan(data[:, k])
            data[present, k] = np.unwrap(data[present, k], period=self._turns[k])
        return data

    def changes(self, data: Array) -> tuple[Array, Array]:
        """Which cells `data` changes, and the values to store."""
        changed = (data != self.data) & ~(np.isnan(data) & np.isnan(self.data))
        data = data.copy() if self._turns.any() else data
        for k in np.flatnonzero(self._turns):
            start = -self._turns[k] / 2 * (self.table.traits.low[self.indices[k]] < 0)
            data[:, k] = (data[:, k] - start) % self._turns[k] + start
        return changed, data

    def whole_columns(self, changed: Array, data: Array) -> tuple[Array, Array]:
        """`changes` for the whole of each selected column, with the old value where there is no change."""
        values = self.table.numbers[list(self.indices)].T
        cells = np.zeros(values.shape, bool)
        if self.direction == "wrapped":
            cells.flat[: len(changed)] = changed
        else:
            cells[slice(None) if self.rows is None else self.rows] = changed
        values[cells] = data[changed]
        return cells, values


def direction_of(axes: Any) -> Direction | None:
    """The direction that a caller's `axes` give. Both make an image, whose pixels lie as spectra do."""
    given = np.ravel(np.array(axes, object)).tolist()
    return "rows" if 1 in given or -1 in given else "columns" if 0 in given or -2 in given else None


@np.errstate(over="ignore", invalid="ignore")  # A step that overflows is as long as any rule needs.
def choose_series(
    table: Columns,
    direction: Direction | None = None,
    chosen: Sequence[int] = (),
    error_bars: Collection[int] = (),
    *,
    in_order: bool = False,
) -> Choice:
    """Find a table's series.

    A `direction`, or the `chosen` columns, are believed. With `in_order`, the rows are known to have an
    order, as those of a data frame have, so a column need not prove it.

    Raises
    ------
    NoSeries, TwoReadings, MixedSeries
        With the cause. The caller adds the option that settles it.
    """
    roles = find_roles(table)
    roles[list(error_bars)] = Role.ERROR_BAR
    offered = ~table.among([*error_bars, *table.fixed])
    if chosen:
        roles[roles == Role.MEASURED] = "not chosen"
        roles[list(chosen)] = Role.MEASURED
    axis = find_axis(table, roles)
    if direction == "rows":
        span = find_span(table, roles, insist=True)
        if span := _chosen_span(span, chosen) if chosen else span:
            return _rows(table, roles, span)
        raise NoSeries("the table has no columns of measurements")
    if chosen:
        return _columns(table, roles, chosen, axis)
    told = direction or error_bars
    if not (told or in_order) and (wrapped := _wrapped(table, roles)):
        return wrapped
    if not told and (span := find_span(table, roles, insist=False)) and len(span.columns) >= SHORTEST_AXIS:
        evidence, plausible = evidence_for_rows(table, span, axis)
        if plausible and (evidence >= DECISIVE or table.numbers.shape[1] < SHORTEST_AXIS):
            return _rows(table, roles, span)
        if evidence > -DECISIVE and (plausible or not (in_order or (axis and axis.physical))):
            raise TwoReadings("the series may run down the columns or along the rows")
    measured = np.flatnonzero(roles == Role.MEASURED)
    if not len(measured):
        measured = _last_resort(table, roles, offered, asked=bool(direction) or in_order)
    elif not direction and table.numbers.shape[1] >= SHORTEST_AXIS:
        check_one_series(table, roles, measured, axis)
        if not (told or in_order):
            measured = proven_series(table, roles, measured, axis)
    return _columns(table, roles, measured.tolist(), axis)


def _left(table: Columns, roles: Array, taken: Collection[int]) -> tuple[tuple[str, str], ...]:
    return tuple((table.label(i), str(roles[i])) for i in np.flatnonzero(~table.among(taken)).tolist())


def _columns(table: Columns, roles: Array, indices: Sequence[int], axis: Axis | None) -> Choice:
    if axis and any(np.shares_memory(axis.values, table.numbers[i]) for i in indices):
        axis = None
    labels = tuple(map(table.label, indices))
    choice = Choice(table, "columns", tuple(indices), labels, _left(table, roles, indices))
    return replace(choice, positions=axis.values, positions_label=axis.label) if axis else choice


def _chosen_span(found: Span | None, chosen: Sequence[int]) -> Span:
    columns = np.sort(chosen)
    if found and found.positions is not None and np.isin(columns, found.columns).all():
        return Span(columns, found.positions[np.isin(found.columns, columns)])
    return Span(columns)


def _rows(table: Columns, roles: Array, span: Span) -> Choice:
    traits = Traits(table.numbers[span.columns].T)
    axes = (traits.one_way == 1) & (traits.steady(1.1) >= 0.9)
    axes &= axes.mean() <= 0.5  # Where most rows are so smooth, they are the measurements.
    rows = np.flatnonzero(~axes & (traits.count > 0))
    if not len(rows):
        raise NoSeries("the table's rows hold no numbers")
    names = next((other for other in table.others.values() if other.dtype.kind == "U"), np.array([]))
    labels = tuple((row < len(names) and str(names[row])) or f"row {row + 1}" for row in rows.tolist())
    roles = np.where(np.isin(roles, [Role.TEXT, Role.TIME, Role.FIXED]), roles, "beside the spectra")
    left = _left(table, roles, span.columns) + tuple(
        (f"row {row + 1}", "axis") for row in np.flatnonzero(axes)
    )
    return Choice(table, "rows", tuple(span.columns.tolist()), labels, left, span.positions, rows=rows)


def _wrapped(table: Columns, roles: Array) -> Choice | None:
    """One series that fills the lines, each of which may begin with its x."""
    start = int(roles[0] == Role.AXIS)
    indices = range(start, len(roles))
    if len(set(table.names[start:])) > 1 or table.others or table.fixed:
        return None
    if not is_wrapped(table.readings[start:, : 64 * KEY_ROWS].T):
        return None
    label = f"columns {start + 1} to {len(roles)}, line after line"
    return Choice(table, "wrapped", tuple(indices), (label,), _left(table, roles, indices))


def _last_resort(table: Columns, roles: Array, offered: Array, *, asked: bool) -> Array:
    for role in _LAST_RESORTS:
        found = np.flatnonzero((roles == role) & offered)
        # Among many such columns, no single one stands out. Constant ones take no harm.
        if len(found) and (asked or len(found) < SHORTEST_AXIS / 2 or table.traits.levels[found[-1]] == 1):
            return found if role == Role.ANGLE or (asked and role == Role.FLAG) else found[-1:]
    # A lone column that rises all the way was taken for x, but it has nothing to be the x of.
    numeric = np.flatnonzero(offered & ~table.among(table.others))
    if (
        len(numeric) == 1
        and roles[numeric[0]] == Role.AXIS
        and (offered.sum() == 1 or not is_ramp(table.traits)[numeric[0]])
    ):
        return numeric
    raise NoSeries("the table has only time, index, code or text columns")
