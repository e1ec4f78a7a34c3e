"""Exactly the measured cells of an export change, and each series runs the right way."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from tables.exports import COLUMNS, COUNTS, IMAGE, INDEX, NM, REFUSED, ROWS, N, lines, wave

from suredenoise.io.record import FileError, ReadOptions
from suredenoise.io.tables import text


def changed_cells(marked, **options):
    """The record, and whether each cell is marked and whether it changes when every value read is moved."""
    plain = re.sub(r"@( *)", r"\1", marked)
    record = text.parse(plain.encode(), ReadOptions(**options))
    moved = text.render(
        record.with_data(
            *(
                part.data * 1.37 + 0.123 * abs(part.data[part.data == part.data]).max()
                for part in record.parts
            )
        )
    )
    cuts = r"[;\s]+" if record.metadata["source"].document.decimal == "," else r"[,;\s]+"
    cells = zip(
        *(re.split(cuts, one.strip()) for one in (re.sub(r"@( *)", r"\1@", marked), plain, moved.decode())),
        strict=True,
    )
    return record, [(old, new) for mark, old, new in cells if ("@" in mark) != (old != new)]


@pytest.mark.parametrize("case", [*ROWS, *COLUMNS])
def test_only_the_measured_cells_change(case):
    record, wrong = changed_cells((ROWS | COLUMNS)[case])
    assert record.axes == ("CN" if case in ROWS else "NC")
    assert (len(wrong), wrong[:3]) == (0, [])


@pytest.mark.parametrize("case", REFUSED)
def test_what_is_no_single_series_is_refused_with_the_option_that_settles_it(case):
    content, cause = REFUSED[case]
    with pytest.raises(FileError, match=cause) as refusal:
        text.parse(content.encode(), ReadOptions())
    assert re.search("--columns|--axes", str(refusal.value))


def read(marked, **options):
    return text.parse(marked.replace("@", "").encode(), ReadOptions(**options))


def test_spectra_as_rows_have_their_axis_and_labels():
    record = read(ROWS["wavelengths and names"])
    assert (record.labels[:2], record.left) == (("wheat 0", "wheat 1"), ("name (text)",))
    assert_array_equal(record.positions, NM)
    assert_array_equal(read(ROWS["map between blanks"]).positions, NM)
    assert read(ROWS["two regions"]).breaks == (60,)


def test_what_is_left_is_named_with_the_reason():
    assert read(COLUMNS["logger"]).left == (
        "TIMESTAMP (time)",
        "RECORD (even steps)",
        "WD (angle)",
        "Rain_flag (code)",
    )
    assert read(COLUMNS["many settings one per line"]).left == ("column 1 (axis)", "lines 1 to 60")


def test_a_wrapped_series_is_read_in_its_order():
    assert_array_equal(read(COLUMNS["eight counts a line"]).data[:, 0], COUNTS)
    assert_array_equal(read(COLUMNS["x before each line"]).data[:, 0], COUNTS)


@pytest.mark.parametrize(("axes", "letters"), [((0,), "NC"), ((1,), "CN"), ((-1,), "CN"), ((0, 1), "CN")])
def test_axes_settle_a_doubt(axes, letters):
    record = read(REFUSED["an image"][0], axes=axes)
    assert record.axes == letters
    assert_allclose(record.data, IMAGE, atol=0.051)


def test_columns_settle_a_doubt_or_give_the_span_of_the_rows():
    assert read(REFUSED["specimens"][0], columns=("weight",)).labels == ("weight",)
    record = read(ROWS["wavelengths and names"], columns=("12-31",), axes=(1,))
    assert_array_equal(record.positions, NM[10:30])
    assert record.data.shape == (30, 20)


@pytest.mark.parametrize("options", [{"columns": ("2",)}, {"axes": (0,)}])
def test_options_do_not_vouch_for_the_settings_above(options):
    assert changed_cells(COLUMNS["many settings one per line"], **options)[1] == []
    assert changed_cells(COLUMNS["numbered settings"], **options)[1] == []


@pytest.mark.parametrize("start", [0, -180])
def test_angles_that_are_asked_for_are_taken_round_the_circle(start):
    true = start + np.linspace(-40, 40, N) + wave(N, 5, 0, 0)
    record = read("t,bearing\n" + lines("{},{:.3f}", INDEX, (true - start) % 360 + start))
    assert_allclose(record.data[:, 0], true + 360, atol=1e-3)
    written = np.loadtxt(text.render(record.with_data(record.data + 1)).splitlines()[1:], delimiter=",")
    assert_allclose(written[:, 1], (true + 1 - start) % 360 + start, atol=2e-3)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ('"date","Light","CO2"', '"{0}","2015-02-04 {1:02}:{2:02}:00",{3:.1f},{4:.1f}'),
        ('"time","Light","CO2"', '"{0}",{0}.5,{3:.1f},{4:.1f}'),
        ("Light CO2", "{0} {3:.1f} {4:.1f}"),
        ("name\tLight\tCO2", "r{0}\tx\t{3:.1f}\t{4:.1f}"),
        ("time,Light,CO2", "{0},{3:.1f},{4:.1f},{3:.0f}"),
        ("Elapsed,Light,CO2\nhours,lux,µmol/mol", "{0},{3:.1f},{4:.1f}"),
        ("Zeit;Light;CO2\nStunden;Lux;Vol-%", "{0};{3:.1f};{4:.1f}"),
        ("Depth,Light,CO2\nfathoms,foot-candles,parts", "{0},{3:.1f},{4:.1f}"),
        ("Depth Light CO2\nm lx ppmv", "{0} {3:.1f} {4:.1f}"),
        ("Light,CO2\nlux,ppm", "{3:.1f},{4:.1f}"),
        ("Operator,Ann,Lab 2\nTime,Light,CO2", "{0},{3:.1f},{4:.1f}"),
    ],
)
def test_names_go_with_their_own_columns(header, row):
    co2 = wave(N, 5, 700, 100)
    content = f"{header}\n" + lines(row, INDEX + 1, *np.divmod(INDEX, 60), wave(N, 2, 400, 30), co2)
    assert_allclose(read(content, columns=("CO2",)).data[:, 0], co2, atol=0.051)


def test_a_few_columns_taken_as_an_image_leave_their_axis_out():
    assert read(COLUMNS["flat noise beside a wave"], axes=(0, 1)).left == ("t (time)",)
