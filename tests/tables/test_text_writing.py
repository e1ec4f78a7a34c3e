"""Only denoised cells change, in their column's style."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from suredenoise.io.record import FileError, ReadOptions
from suredenoise.io.tables import text


def column(cell, separator=";"):
    content = f"id{separator}y\r\n" + "".join(f"00{i}{separator}{cell}\r\n" for i in range(9))
    return content.encode(), text.parse(content.encode(), ReadOptions(columns=("y",)))


@pytest.mark.parametrize(
    ("cell", "value", "written"),
    [
        ("12,5", 12.25, "12,2500"),
        ("49", -41.5, "-41.5000"),
        (' "1.50" ', 1.25, ' "1.25000" '),
        ("+1.00000E-06", 9.9999999e-6, "+1.00000E-05"),
        ("1.5D+03", 1250, "1.25000D+03"),
        ("12.5 %", 11.5, "11.5000 %"),
        ("1000000.5", 1000000.25, "1000000.2500"),
        ("(2.5)", -2, "-2.00000"),
        ("2.5", np.nan, "nan"),
    ],
)
def test_a_changed_cell_keeps_its_style(cell, value, written):
    content, record = column(cell)
    record.data[3] = value
    assert text.render(record) == content.replace(f"003;{cell}".encode(), f"003;{written}".encode())


def test_a_decimal_comma_between_commas_gets_quotes():
    content = "t,y\n" + "".join(f'{i},"{i * i % 7},5"\n' for i in range(9)) + "9,4\n"
    record = text.parse(content.encode(), ReadOptions())
    assert text.render(record.with_data(record.data + 0.25)).endswith(b'\n9,"4,25000"\n')


@given(st.integers(-200, 200), st.sampled_from([0, 1e3, 1e8]), st.sampled_from(["{:.3e}", "{!r}", "{:.12g}"]))
def test_digits_hold_what_denoising_changed(power, offset, style):
    old = (offset + np.random.default_rng(0).normal(size=20)) * 10.0**power
    content = "".join(f"{i}\t{style.format(value)}\n" for i, value in enumerate(old.tolist()))
    options = ReadOptions(columns=("2",), decimal=".")
    record = text.parse(content.encode(), options)
    new = record.data + 0.123456789 * 10.0**power
    assert_allclose(
        text.parse(text.render(record.with_data(new)), options).data, new, rtol=0, atol=10.0 ** (power - 3)
    )


def test_a_table_longer_than_a_chunk():
    values = np.random.default_rng(0).normal(size=(50_000, 2)).round(4)
    content = "".join(f"{i},{a},{b}\n" for i, (a, b) in enumerate(values.tolist())).encode()
    record = text.parse(content, ReadOptions(columns=("3", "2")))
    assert_array_equal(record.data, values[:, ::-1])
    written = np.loadtxt(text.render(record.with_data(record.data / 2)).splitlines(), delimiter=",")
    assert_allclose(written, np.column_stack([np.arange(len(values)), values / 2]), rtol=0, atol=1e-12)


def test_values_of_another_shape_are_refused():
    _, record = column("1.5")
    with pytest.raises(FileError, match="shape"):
        text.render(record.with_data(record.data[1:]))
