"""Whether the rows of a table are one series, in its order."""

import re

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.layout import SHORTEST_AXIS
from suredenoise.core.series.roles import CALENDAR, KEY_ROWS, Axis, Columns, Role
from suredenoise.core.series.traits import Traits, medians

_LONGEST_TURN = _KEYS_TRIED = 16
_ENOUGH = 32
"""Fewer values at uneven places cannot show that they are plain noise, and no list of peaks."""


class NoSeries(ValueError):
    """Nothing in the table shows itself to be a measured series."""


class MixedSeries(ValueError):
    """The rows take turns among several series."""


def proven_series(table: Columns, roles: Array, measured: Array, axis: Axis | None) -> Array:
    """The columns that show themselves to be series: by the table's axis, or else by their own values."""
    texts = {i: other for i, other in table.others.items() if other.dtype.kind == "U"}
    if (axis and axis.regular and axis.physical) or any(roles[i] == Role.TIME for i in texts):
        return measured
    traits = table.traits
    resembles, level, count = traits.resembles[measured], traits.level[measured], traits.count[measured]
    clear = _is_clear(traits) & _is_clear_within_groups(table, roles)
    witnesses = np.concatenate([clear[measured], clear[(roles == Role.FIXED) & (traits.count > 0)]])
    # Rows that each have a name, and not just a number, are separate things, however they are sorted.
    catalogue = any(
        len({re.sub(r"\d", "", cell) for cell in cells}) > 0.8 * len(cells) for cells in texts.values()
    )
    if catalogue and not (axis and axis.physical):
        proven = np.zeros(len(measured), bool)
    elif witnesses.mean() >= 0.5:
        proven = resembles | level
    elif axis and axis.physical:
        proven = resembles | level & (count >= _ENOUGH)
    else:  # Noise hides the order. Channels then share their level, and attributes of specimens do not.
        low, high = traits.quantile(0.1)[measured], traits.quantile(0.9)[measured]
        labelled = any(len(np.unique(other)) > 2 for other in table.others.values())
        alike = low.max() <= high.min() and not labelled and count.min() >= _ENOUGH / 2
        alone = len(roles) == 1 and count[0] >= KEY_ROWS
        proven = np.full(len(measured), alike and ((resembles | level).mean() > 0.5 or alone))
    if not proven.any():
        raise NoSeries(
            "the rows are no series: they have no regular axis, and neighbours do not resemble each other"
        )
    roles[measured[~proven]] = Role.UNORDERED
    return np.asarray(measured[proven])


def _is_clear(traits: Traits) -> Array:
    """Lists of specimens often have a little order, from how they were collected. A series has much."""
    return np.asarray(traits.resembles & (traits.roughness < 0.5))


def _is_clear_within_groups(table: Columns, roles: Array) -> Array:
    """Specimens sorted by kind resemble their neighbours, but no more than others of their kind."""
    clear = np.ones(len(roles), bool)
    for i in np.flatnonzero(np.isin(roles, [Role.TEXT, Role.SETTING, Role.CODE]))[:_KEYS_TRIED]:
        key = table.others.get(i, table.numbers[i])[:KEY_ROWS]
        starts = np.flatnonzero(key[1:] != key[:-1]) + 1
        if 0 < len(starts) < len(key) / SHORTEST_AXIS:
            groups = np.split(table.readings[:, : len(key)], starts, axis=1)
            clear &= Traits(np.hstack([group - medians(group)[:, None] for group in groups])).roughness < 0.6
    return clear


def check_one_series(table: Columns, roles: Array, measured: Array, axis: Axis | None) -> None:
    """Refuse rows that take turns among sensors, or records that are wrapped over several lines."""
    values = table.numbers[measured[: 8 * SHORTEST_AXIS], :KEY_ROWS]
    values = np.where(np.isfinite(values), values, np.nan)
    length, steps = values.shape[1], np.abs(np.diff(values))
    # A smooth cycle, such as the seasons, comes round too, but without a zigzag.
    rough = (Traits(values).roughness > 0.3) | (medians(np.abs(np.diff(values, 2))) > medians(steps))
    tied = np.zeros(length - 1, bool) if axis is None else axis.values[1:length] == axis.values[: length - 1]
    may_name = np.isin(roles, [Role.TEXT, Role.CODE, Role.FLAG, Role.RAMP, Role.AXIS, Role.FIXED])
    for i in np.flatnonzero(may_name & ~table.named(CALENDAR, wholly=True))[:_KEYS_TRIED]:
        names, keys = np.unique(table.others.get(i, table.numbers[i])[:length], return_inverse=True)
        turns = keys[1:] != keys[:-1]
        if len(names) > length / 2 or turns.mean() < 0.1:
            continue
        order = np.argsort(keys, kind="stable")
        own_steps = np.abs(np.diff(values[:, order]))[:, np.diff(keys[order]) == 0]
        # A flag that is raised on high values parts them too, but less well, and not in every row.
        apart = rough & (medians(own_steps) < (0.5 if turns.mean() > 0.7 else 0.2) * medians(steps[:, turns]))
        at_once = tied.mean() >= 0.4 and turns[tied].all() and (i in table.others or rough.any())
        if apart.mean() >= 0.5 or at_once:
            raise MixedSeries(
                f"the rows take turns among the series in {table.label(i)!r}; sort the table by that column"
            )
    if axis and axis.regular and tied.mean() < 0.4:
        return
    for lag in range(2, min(_LONGEST_TURN, length // 4) + 1):
        repeats = rough & (medians(np.abs(values[:, lag:] - values[:, :-lag])) < 0.2 * medians(steps))
        if (repeats & (table.traits.levels[measured[: len(values)]] > lag)).mean() >= 0.5:
            raise MixedSeries(
                f"the values come round every {lag} rows, as when sensors take turns or a record is wrapped "
                "over several lines; give each series a column of its own"
            )
