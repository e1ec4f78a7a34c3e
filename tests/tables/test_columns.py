"""Which columns are measurements."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal

from suredenoise.core.series.roles import Columns
from suredenoise.io.record import FileError, ReadOptions
from suredenoise.io.tables.columns import NoTable, select_columns

N = 120
RNG = np.random.default_rng(0)
INDEX = np.arange(N)
NOISE = RNG.normal(size=N)
UNEVEN = RNG.uniform(1, 3, N).cumsum()


def select(table, **options):
    return select_columns(Columns.of(list(table), list(table.values())), ReadOptions(**options))


@pytest.mark.parametrize(
    ("table", "labels"),
    [
        ({"a": UNEVEN, "b": NOISE}, "b"),
        ({"a": NOISE, "Time (s)": UNEVEN}, "a"),
        ({"year": 2000 + INDEX // 12, "month": INDEX % 12 + 1, "v": NOISE}, "v"),
        ({"x": NOISE, "y": NOISE, "z": NOISE}, "x y z"),
        ({"t": INDEX, "response_time": NOISE}, "response_time"),
        ({"sensorId": RNG.integers(0, 99, N), "on": NOISE > 0, "a": (NOISE > 0) * 1, "v": NOISE}, "v"),
        ({"t": INDEX, "range": INDEX // 50 * 0.5, "v": NOISE, "v_err": abs(NOISE)}, "v"),
        ({"volts": abs(INDEX - 60) / 10, "amperes": NOISE}, "amperes"),
        ({"t": INDEX, "counts": RNG.poisson(1, N), "v": NOISE}, "counts v"),
        ({"t": INDEX, "photons": (NOISE > 1) * 1}, "photons"),
        ({"t": INDEX, "ramp": INDEX * 100 + NOISE}, "ramp"),
        ({"name": INDEX.astype(str), "v": NOISE + INDEX / 10}, "v"),
    ],
)
def test_measured_columns(table, labels):
    assert select(table).labels == tuple(labels.split())


def test_interleaved_series_are_refused():
    table = {"t": INDEX // 2, "sensor": np.tile(["in", "out"], N // 2), "v": NOISE}
    with pytest.raises(FileError, match=r"'sensor'.*--columns"):
        select(table)
    assert select(table, columns=("v",)).labels == ("v",)


def test_time_and_text_alone_are_no_table():
    with pytest.raises(NoTable, match="--columns"):
        select({"time": INDEX, "name": INDEX.astype(str)})


@pytest.mark.parametrize(
    ("values", "code", "missing"),
    [
        (NOISE + 300, -99.99, True),
        (NOISE, 9.9e37, True),
        (NOISE * 100, -99.99, False),
        (abs(NOISE * 3).round(), -1, False),
    ],
)
def test_sentinels_are_missing_only_where_they_stand_clear(values, code, missing):
    values = np.where(INDEX % 30 == 5, code, values)
    assert_array_equal(np.isnan(select({"t": INDEX, "v": values}).data[:, 0]), (values == code) & missing)


@pytest.mark.parametrize(
    ("axis", "breaks"),
    [
        (UNEVEN, ()),
        (UNEVEN + 500 * (INDEX >= 70), (70,)),
        (np.logspace(0, 6, N), ()),
        (INDEX % 40, (40, 80)),
        (100_000 + INDEX // 60 * 100 + INDEX % 60, ()),
    ],
)
def test_breaks(axis, breaks):
    assert select({"a": axis, "v": NOISE}).breaks == breaks


def test_columns_and_error_bars_by_name_or_number():
    table = {"t": INDEX, "A (mV)": NOISE, "b": -NOISE, "s": abs(NOISE)}
    assert select(table, columns=("3", "a")).indices == (2, 1)
    choice = select(table, sigma_columns=("s",))
    assert choice.indices == (1, 2)
    assert_array_equal(choice.sigma, abs(choice.data))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ("q",)}, "no column 'q'; the columns are 'v', 'name'"),
        ({"columns": ("name",)}, "not a column of numbers"),
        ({"columns": ("v",), "sigma_columns": ("v",)}, "both"),
        ({"sigma_columns": ("w",)}, "negative"),
        ({"sigma_columns": ("w", "w")}, "one for each"),
    ],
)
def test_wrong_choices(options, message):
    with pytest.raises(FileError, match=message):
        select({"v": NOISE, "name": INDEX.astype(str), "w": NOISE}, **options)


@given(
    arrays(
        float, array_shapes(min_dims=2, max_dims=2, max_side=20), elements=st.floats() | st.integers(-2, 9)
    ),
    st.sampled_from([None, (0,), (1,)]),
    st.sampled_from(["", "{}", "band {}"]),
)
def test_any_numbers_give_their_own_values_or_a_refusal(numbers, axes, name):
    try:
        choice = select_columns(
            Columns([name.format(3 * i) for i in range(len(numbers))], numbers), ReadOptions(axes=axes)
        )
    except FileError as error:
        assert "--" in str(error)
    else:
        changed, values = choice.whole_columns(*choice.changes(choice.data))
        assert not changed.any()
        assert_array_equal(values, numbers[list(choice.indices)].T)


@pytest.mark.parametrize("scale", [1e-200, 1e-9, 1e12, 1e200])
def test_the_choice_does_not_depend_on_the_units(scale):
    table = {"x": UNEVEN, "v": NOISE + np.sin(INDEX / 9), "set": INDEX // 40 * 0.5, "w": NOISE[::-1] + 9}
    assert select({name: values * scale for name, values in table.items()}).labels == ("v", "w")


def test_a_rare_code_is_found_in_a_long_series():
    values = np.random.default_rng(0).normal(20, 1, 50_000).round(1)
    values[[7, 9, 30_001]] = -127
    assert_array_equal(np.isnan(select({"t": np.arange(50_000), "v": values}).data[:, 0]), values == -127)
