"""Tables saved in many ways give the right numbers, and their bytes back."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from suredenoise.io.record import FileError, ReadOptions
from suredenoise.io.tables import text
from suredenoise.io.tables.columns import NoTable

N = 40
X = np.arange(N) * 0.5 + 100
Y, Z = (np.random.default_rng(1).normal(20, 12, (2, N)) + 50 * np.sin(X / [[2], [3]])).round(2)
YZ = np.stack([Y, Z], axis=1)


def rows(template, span=slice(None)):
    return "".join(template.format(i=i, x=X[i], y=Y[i], z=Z[i]) + "\n" for i in range(N)[span])


def parse(content, **options):
    raw = content.encode() if isinstance(content, str) else content
    record = text.parse(raw, ReadOptions(**options))
    assert text.render(record) == raw
    return record


PLAIN = rows("{x},{y},{z}")
HEAD, TAIL = rows("{x},{y},{z}", slice(20)), rows("{x},{y},{z}", slice(20, None))
SETTINGS = "".join(f"Setting {name},{i * i % 7}.5\n" for i, name in enumerate("abcdefghijkl"))
NAMED = {
    "comma": "t,y,z\n" + PLAIN,
    "semicolon and decimal comma": "t;y;z\n" + rows("{x};{y};{z}").replace(".", ","),
    "tab and decimal comma": "t\ty\tz\n" + rows("{x}\t{y}\t{z}").replace(".", ","),
    "spaces and decimal comma": "t y z\n" + rows("{x} {y} {z}").replace(".", ","),
    "quoted decimal comma": "t,y,z\n" + rows('"{x}";"{y}";"{z}"').replace(".", ",").replace(";", ","),
    "bars": "t|y|z\n" + rows("{x}|{y}|{z}"),
    "aligned": "  t (s)  y  z\n" + rows("{x:8.1f} {y:8.2f} {z:8.2f}"),
    "runs of tabs": "t\ty\tz\n" + rows("{x}\t{y}\t{z}", slice(20)) + rows("{x}\t\t{y}\t{z}", slice(20, None)),
    "commented header": "# Columns: t y z\n#\n" + rows("{x}  {y}  {z}"),
    "units": "t,y,z\ns,mV,[counts]\n" + PLAIN,
    "preamble and footer": 'A 5" disk\n1024\n' + SETTINGS + "t,y,z\n" + PLAIN + "\nEnd\n" + SETTINGS,
    "total": "t,y,z\n" + PLAIN + "Total,12,13\n",
    "labelled total": "name,y,z\n" + rows("s{i},{y},{z}") + "Total,12,13\n",
    "comment between rows": "t,y,z\n" + HEAD + "# 1,2,3\n" + TAIL,
    "repeated header": "t,y,z\n" + HEAD + "t,y,z\n" + TAIL,
    "empty rows": "t,y,z\n" + PLAIN.replace("\n", "\r\r\n") + ",,\n,,\n",
    "old Mac": ("t,y,z\n" + PLAIN).replace("\n", "\r"),
    "trailing separator": "t,y,z\n" + rows("{x},{y},{z},"),
    "row names": '"y" "z"\n' + rows('"{i}" {y} {z}'),
    "quoted text": "t,note,y,z\n" + rows('{x},"a, ""b""\n1,2",{y},{z}'),
    "text with spaces": "name\ty\tz\n" + rows("Sensor {i}\t{y}\t{z}"),
    "date and time": "when y z\n" + rows("2024-01-31 10:{i:02}:00 {y} {z}"),
    "identifiers": "t,tag,y,z\n" + rows("{x},{i}7,{y},{z}").replace(",17,", ",007,").replace("tag", "id"),
    "descending x": "w,y,z\n" + rows("-{x},{y},{z}"),
    "labels and decimal comma": "name y z\n" + rows("abc {y} {z}").replace(".", ","),
    "three header rows": '"TOA5","site"\nt,y,z\nTS,Deg C,%\n,Avg,Smp\n' + PLAIN,
    "no x": "y,z\n" + rows("{y},{z}"),
    "exponents": "t,y,z\n" + rows("{x:E},{y:+.5E},{z:.18e}"),
    "typographic minus": "t,y,z\n" + PLAIN.replace("-", "−"),
    "per cent": "t,y,z\n" + rows("{x},{y}%,{z} %"),
    "UTF-8 mark": ("y,z\n" + rows("{y},{z}")).encode("utf-8-sig"),
    "UTF-16": ("t,y,z\n" + PLAIN).encode("utf-16"),
    "UTF-32 big-endian": ("\ufefft,y,z\n" + PLAIN).encode("utf-32-be"),
    "stray bytes": b"\xb5m \0\0\0\nt,y,z\n" + PLAIN.encode() + b"\x1a",
}
UNNAMED = {
    "bare": PLAIN.rstrip(),
    "count line": "40\n" + PLAIN,
    "pandas default names": "0,1\n" + rows("{y},{z}"),
    "wavelengths as names": ",400,410\n" + PLAIN,
    "settings beside samples": rows('"Length",2{i}00,,{x},{y},{z},', slice(9))
    + rows(",,,{x},{y},{z},", slice(9, None)),
    "two x columns": rows("{x},{y},{i},{z}"),
}


@pytest.mark.parametrize("case", [*NAMED, *UNNAMED])
def test_layouts_give_the_same_numbers(case):
    record = parse((NAMED | UNNAMED)[case])
    assert_array_equal(record.data, YZ)
    assert (record.axes, record.breaks, record.others) == ("NC", (), ())
    assert case in UNNAMED or record.labels == ("y", "z")
    assert_allclose(parse(text.render(record.with_data(YZ / 3))).data, YZ / 3, atol=1e-4)


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "-inf", "#DIV/0!", "<0.01", "-9999"])
@pytest.mark.parametrize("row", [0, 7, N - 1])
def test_missing_cells_are_nan_and_keep_their_text(cell, row):
    record = parse("t,y,z\n" + PLAIN.replace(f"{X[row]},{Y[row]},", f"{X[row]},{cell},"))
    assert_array_equal(record.data[:, 0], np.where(np.arange(N) == row, np.nan, Y))
    assert f"\n{X[row]},{cell},".encode() in text.render(record.with_data(record.data + 1))


@pytest.mark.parametrize(("template", "gap"), [("{x:8.1f}{y:8.2f}{z:8.2f}", " " * 8), ("{x} {y} {z}", "")])
def test_an_empty_cell_between_blanks_does_not_shift_its_row(template, gap):
    cell = f"{Y[5]:8.2f}" if gap else str(Y[5])
    record = parse(rows(template).replace(cell, gap))
    assert np.isnan(record.data[5, 0])
    assert_array_equal(record.data[:, 1], Z)


@pytest.mark.parametrize("between", ["\n\n", "# second scan\n", "Scan 2\nx,y\n"])
def test_a_restart_of_x_begins_another_block(between):
    record = parse(rows("{x},{y}") + between + rows("{x},{z}"))
    assert_array_equal(np.hstack([part.data for part in record.parts]), YZ)
    swapped = parse(text.render(record.with_data(Z[:, None], Y[:, None])))
    assert_array_equal(np.hstack([part.data for part in swapped.parts]), YZ[:, ::-1])


@pytest.mark.parametrize(
    "style",
    [
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%d.%m.%Y %H:%M",
        "%m/%d/%y %I:%M:%S %p",
        "%d-%b-%Y %H:%M",
        "%d/%m/%Y,%H:%M",
        "%Y%m%d%H%M",
    ],
)
def test_a_long_gap_in_time_is_a_break(style):
    hours = np.arange(N) + 100 * (np.arange(N) >= 30)
    times = (np.datetime64("2024-01-31T10:00") + hours * 60).tolist()
    record = parse("".join(f"{time:{style}},{y}\n" for time, y in zip(times, Y, strict=True)))
    assert record.breaks == (30,)
    assert_array_equal(record.data[:, 0], Y)


def test_midnight_is_no_gap():
    assert parse("".join(f"{(20 + i) % 24}:00,{y}\n" for i, y in enumerate(Y))).breaks == ()


WHOLE = np.random.default_rng(2).integers(100, 3000, N)


@pytest.mark.parametrize(
    ("content", "message", "option", "first"),
    [
        (
            "".join(f"{v % 9},{v % 7 + 1}\n" for v in WHOLE),
            "line 1.*--decimal",
            {"decimal": ","},
            WHOLE[0] % 9 + (WHOLE[0] % 7 + 1) / 10,
        ),
        (
            "".join(f"{i}\t{v + 1000:,}\n" for i, v in enumerate(WHOLE)),
            "line 1.*thousands.*--decimal",
            {"decimal": "."},
            WHOLE[0] + 1000,
        ),
        (rows("{x};{y}").replace(str(Y[3]), "1,5"), "line 4.*--decimal", {"decimal": "."}, Y[0]),
        (
            "x,y\n" + "".join(f"{i},0,{v},5\n" for i, v in enumerate(WHOLE)),
            "line 2.*--separator",
            {"separator": ","},
            WHOLE[0],
        ),
        (rows("{x},{y}").encode("utf-16-be"), "--encoding", {"encoding": "utf-16-be"}, Y[0]),
    ],
    ids=["comma", "thousands", "two marks", "unquoted", "no mark"],
)
def test_two_readings_are_refused_until_an_option_settles_them(content, message, option, first):
    with pytest.raises(FileError, match=message):
        parse(content)
    assert parse(content, **option).data[0, 0] == pytest.approx(first)


def test_one_column_of_decimal_commas_and_two_of_integers():
    assert_array_equal(parse("level\n" + rows("{y}").replace(".", ",")).data[:, 0], Y)
    assert_array_equal(parse("".join(f"{i},{v}\n" for i, v in enumerate(WHOLE))).data[:, 0], WHOLE)


def test_encoding_gives_the_names():
    content = ("t,°C\n" + rows("{x},{y}")).encode("cp1252")
    assert parse(content, encoding="cp1252", columns=("°C",)).labels == ("°C",)


@pytest.mark.parametrize("option", [{"decimal": ";"}, {"separator": "ab"}, {"encoding": "nonesuch"}])
def test_bad_options_are_named(option):
    with pytest.raises(FileError, match=f"--{next(iter(option))}"):
        parse(PLAIN, **option)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"a,b\n",
        np.random.default_rng(0).bytes(5000),
        b"Chapter 1\n\nIn 1990 we had 3 cats.\nIn 1991 we had 4 cats.\n",
    ],
    ids=["empty", "header", "binary", "prose"],
)
def test_files_without_a_table(content):
    with pytest.raises(NoTable):
        parse(content)


def test_a_single_row_is_one_signal():
    assert_array_equal(parse(",".join(map(str, Y))).data[:, 0], Y)


def test_a_damaged_first_row_is_not_the_header():
    assert parse("t,y,z\n?" + PLAIN).labels == ("y", "z")


JCAMP = "##TITLE=t\n##JCAMP-DX=4.24\n##XYDATA={}\n{}##END=\n"


@pytest.mark.parametrize(
    ("form", "line"), [("(X++(Y..Y))", "{x} {y} {z} $$ 5"), ("(XY..XY)", "{i}.0,{y}; {i}.5,{z}")]
)
def test_jcamp_lines_hold_several_points(form, line):
    record = parse(JCAMP.format(form, rows(line)))
    assert_array_equal(record.data[:, 0], YZ.ravel())
    assert_allclose(parse(text.render(record.with_data(record.data / 3))).data, record.data / 3, atol=1e-4)


def test_compressed_jcamp_is_refused():
    with pytest.raises(FileError, match="line 4: compressed"):
        parse(JCAMP.format("(X++(Y..Y))", "100 A12J3k4\n"))


@given(
    st.lists(st.floats(-1e300, 1e300).filter(lambda v: v == 0 or abs(v) > 1e-320), min_size=8, max_size=30),
    st.sampled_from(["{!r}", "{:.18e}", "{:.25g}", "{:G}"]),
)
def test_numbers_are_read_as_python_reads_them(values, style):
    cells = [style.format(value) for value in values]
    content = "t;y\n" + "".join(f"{i};{cell}\n" for i, cell in enumerate(cells))
    grid = parse(content, columns=("y",), decimal=".").metadata["source"].document.grid
    assert grid.values[3:-2:2].tolist() == [float(cell) for cell in cells]


@given(st.lists(st.tuples(st.integers(0, 600), st.sampled_from([*b'",;\t \r\n#-.e0\0\xff'])), max_size=12))
def test_a_damaged_table_keeps_its_bytes_or_is_refused(damage):
    content = bytearray(NAMED["comma"].encode())
    for position, byte in damage:
        content[position] = byte
    try:
        record = text.parse(bytes(content), ReadOptions())
    except FileError as error:
        assert str(error)
    else:
        assert text.render(record) == content
        assert text.render(record.with_data(*(part.data + 1 for part in record.parts))) != content


@pytest.mark.parametrize(
    ("line", "scale"), [("{i},25, {y:.2f}", 1), ("{i},25 {y:.2f}", 1), ("{i},{y:.0f}", 0)]
)
def test_the_count_of_jcamp_points_tells_what_commas_are(line, scale):
    content = JCAMP.format("(XY..XY)", rows(line).replace(".", ",")).replace("##XY", f"##NPOINTS={N}\n##XY")
    record = parse(content)
    assert_array_equal(record.positions, np.arange(N) + 0.25 * scale)
    assert_array_equal(record.data[:, 0], Y.round(2 * scale))
    assert_allclose(parse(text.render(record.with_data(record.data / 3))).data, record.data / 3, atol=1e-4)


def test_jcamp_commas_that_no_count_explains_are_refused():
    with pytest.raises(FileError, match="--decimal"):
        parse(JCAMP.format("(XY..XY)", rows("{i},25, {y:.2f}").replace(".", ",")))


@pytest.mark.parametrize("form", ["(XY..XY), PEAKS", "(XY..XY)"])
def test_a_jcamp_list_of_peaks_is_no_series(form):
    content = JCAMP.format(form, rows("{x}, {y}"))
    with pytest.raises(NoTable, match="peaks"):
        parse(content if "PEAKS" in form else content.replace("##XY", "##DATA CLASS= PEAK TABLE\n##XY"))


@pytest.mark.parametrize("form", ["(X++(Y..Y))", "(XY..XY)"])
def test_jcamp_lines_stay_within_80_characters(form):
    x, y = 400 + 2 * np.arange(N), (Y + 200).round()
    if form == "(XY..XY)":
        lines = ["; ".join(f"{x[k]},{y[k]:.0f}" for k in range(i, i + 8)) for i in range(0, N, 8)]
    else:
        lines = [f"{x[i]}" + "".join(f" {v:.0f}" for v in y[i : i + 18]) for i in range(0, N, 18)]
    record = parse(JCAMP.format(form, "\n".join([*lines, ""])).replace("\n", "\r\n"))
    written = text.render(record.with_data(record.data / 7))
    assert max(map(len, written.split(b"\r\n"))) <= 80
    assert_allclose(parse(written).data[:, 0], y / 7, atol=1e-4)
    assert_allclose(parse(written).positions, x)
    if form != "(XY..XY)":
        cells = [line.split() for line in written.splitlines()[3:-1]]
        starts = np.cumsum([0, *(len(line) - 1 for line in cells[:-1])])
        assert [float(line[0]) for line in cells] == x[starts].tolist()
