"""Workbooks, Parquet, and conversions between tables."""

import datetime as dt
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from openpyxl.chart import LineChart, Reference
from openpyxl.styles import Font
from tables.exports import ROWS

from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.tables import parquet, text, xlsx

N = 20
Y = (np.random.default_rng(0).normal(10, 1, N) + 8 * np.sin(np.arange(N) / 5)).round(2)
MODULES = {".csv": text, ".tsv": text, ".txt": text, ".xlsx": xlsx, ".parquet": parquet}


def read(path, **options):
    return MODULES[path.suffix].read(path, ReadOptions(**options))


def halve(source, name):
    record, target = read(source), source.with_name(name)
    MODULES[target.suffix].write(target, record.with_data(*(part.data / 2 for part in record.parts)))
    return target


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    for name in ("first", "second"):
        sheet = book.create_sheet(name)
        for row in (["Run 7"], [], ["when", "y", "double"]):
            sheet.append(row)
        for i, y in enumerate(Y):
            sheet.append([dt.datetime(2024, 1, 1 + 9 * (i >= 12), i), y, f"=B{i + 4}*2"])
        sheet.append(["Total", "=SUM(B4:B23)"])
    sheet["B5"].font = Font(bold=True)
    sheet["B6"] = "=1+1"
    chart = LineChart()
    chart.add_data(Reference(sheet, 2, 4, 2, 23))
    sheet.add_chart(chart)
    book.save(tmp_path / "in.xlsx")
    return tmp_path / "in.xlsx"


def test_a_workbook_changes_only_in_its_measured_cells(workbook):
    parts = read(workbook).parts
    assert [(p.name, p.labels, p.breaks) for p in parts] == [
        (name, ("y",), (12,)) for name in ("first", "second")
    ]
    result = halve(workbook, "out.xlsx")
    book = openpyxl.load_workbook(result)
    assert [row[1] for row in book["first"].values][3:] == [*(Y / 2), "=SUM(B4:B23)"]
    assert (book["second"]["B5"].font.bold, book["second"]["B6"].value) == (True, "=1+1")
    assert book.calculation.fullCalcOnLoad
    with zipfile.ZipFile(workbook) as before, zipfile.ZipFile(result) as after:
        assert before.namelist() == after.namelist()
        differing = {name for name in before.namelist() if before.read(name) != after.read(name)}
    assert differing <= {"xl/workbook.xml", "xl/worksheets/sheet2.xml", "xl/worksheets/sheet3.xml"}


def test_a_formula_column_is_not_denoised(workbook, tmp_path):
    with zipfile.ZipFile(workbook) as source, zipfile.ZipFile(tmp_path / "cached.xlsx", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"*2</f><v />", b"*2</f><v>3</v>"))
    with pytest.raises(FileError, match="formulas"):
        read(tmp_path / "cached.xlsx", columns=("double",))


def test_numbers_stored_as_text_are_not_passed_over(workbook):
    book = openpyxl.load_workbook(workbook)
    book["first"]["B7"] = "12,5"
    book.save(workbook)
    with pytest.raises(FileError, match=r"first!B7.*--columns"):
        read(workbook)
    assert np.isnan(read(workbook, columns=("y",)).data[3, 0])


def test_dates_stored_as_text_show_their_gaps(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("".join(f"2024-01-{1 + 9 * (i >= 12):02} {i}:00,{y}\n" for i, y in enumerate(Y)))
    assert read(halve(source, "out.xlsx")).breaks == (12,)


def test_several_sheets_do_not_fit_one_table(workbook):
    with pytest.raises(FileError, match="2 tables"):
        halve(workbook, "out.csv")


def test_parquet_keeps_its_other_columns_and_metadata(tmp_path):
    frame = pd.DataFrame(
        {
            "y": Y.astype("f4"),
            "counts": pd.array([None, *(Y[1:] * 9).astype(int)], "Int32"),
            "site": pd.Categorical(["a"] * N),
        },
        index=pd.Index(Y[::-1], name="key"),
    )
    frame.attrs["unit"] = "mV"
    frame.to_parquet(tmp_path / "in.parquet", compression="zstd")
    result = halve(tmp_path / "in.parquet", "out.parquet")
    after = pd.read_parquet(result)
    pd.testing.assert_frame_equal(after, frame.assign(y=frame.y / 2, counts=frame.counts.astype(float) / 2))
    assert after.attrs == frame.attrs
    assert pq.read_table(result)["counts"].null_count == 1
    assert pq.ParquetFile(result).metadata.row_group(0).column(0).compression == "ZSTD"


@pytest.mark.parametrize("first", [".csv", ".xlsx", ".parquet"])
@pytest.mark.parametrize("second", [".tsv", ".xlsx", ".parquet"])
def test_conversions_keep_the_whole_table(tmp_path, first, second):
    source = tmp_path / "in.txt"
    source.write_text("t;id;note;y\n" + "".join(f"{i};00{i};=A1, b;{y}\n" for i, y in enumerate(Y)))
    result = halve(halve(source, "middle" + first), "out" + second)
    if second == ".xlsx":
        assert openpyxl.load_workbook(result).active["C2"].data_type == "s"
        frame = pd.read_excel(result, dtype={"id": str})
    else:
        frame = (
            pd.read_parquet(result)
            if second == ".parquet"
            else pd.read_csv(result, sep="\t", dtype={"id": str})
        )
    assert frame.drop(columns="y").to_dict("list") == {
        "t": list(range(N)),
        "id": [f"00{i}" for i in range(N)],
        "note": ["=A1, b"] * N,
    }
    assert_allclose(frame.y, Y / 4)


def test_titles_survive_conversion(tmp_path):
    source = tmp_path / "in.txt"
    source.write_text("Run of 5 May\0x\n\nt y\n" + "".join(f"{i} {y}\n" for i, y in enumerate(Y)))
    assert halve(source, "out.csv").read_text().startswith("Run of 5 May\0x\n\nt,y\n0,")
    assert openpyxl.load_workbook(halve(source, "out.xlsx")).active["A1"].value.startswith("Run of 5 May")
    assert b"Run of 5 May" in pq.read_schema(halve(source, "out.parquet")).metadata[parquet.NOTES_KEY]


@pytest.mark.parametrize("suffix", MODULES)
def test_an_array_becomes_a_table(tmp_path, suffix):
    path, data = tmp_path / f"out{suffix}", np.stack([Y, -Y / 7], axis=1)
    data[3, 1] = np.nan
    MODULES[suffix].write(path, Record(data, "NC", format="npy", labels=("a", "b")))
    assert read(path).labels == ("a", "b")
    assert_array_equal(read(path).data, data)
    with pytest.raises(FileError, match="dimensions"):
        MODULES[suffix].write(path, Record(np.zeros((2, 2, 2)), "ZYX"))


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_a_damaged_file_is_named(tmp_path, suffix):
    path = tmp_path / f"bad{suffix}"
    path.write_bytes(b"PK not really")
    with pytest.raises(FileError, match="not a readable"):
        read(path)


@pytest.mark.parametrize("first", ["2024-01-01T00:00:00.000000001", "1500-01-01T00:00:00.000001"])
def test_parquet_keeps_its_int96_times(tmp_path, first):
    times = np.datetime64(first) + np.arange(N).astype("m8[h]")
    pq.write_table(
        pa.table({"when": times, "y": Y}),
        tmp_path / "in.parquet",
        use_deprecated_int96_timestamps=True,
        store_schema=False,
    )
    after = pq.ParquetFile(
        halve(tmp_path / "in.parquet", "out.parquet"),
        coerce_int96_timestamp_unit=np.datetime_data(times.dtype)[0],
    )
    assert after.schema.column(0).physical_type == "INT96"
    assert_array_equal(after.read()["when"].to_numpy(), times)
    assert_array_equal(after.read()["y"], Y / 2)


@pytest.mark.parametrize("suffix", [".tsv", ".xlsx", ".parquet"])
def test_spectra_as_rows_in_each_format(tmp_path, suffix):
    source = tmp_path / "in.csv"
    source.write_text(ROWS["R's X400"].replace("@", ""))
    result = halve(halve(source, "middle" + suffix), "out" + suffix)
    readers = {".tsv": pd.read_table, ".xlsx": pd.read_excel, ".parquet": pd.read_parquet}
    before, after = pd.read_csv(source), readers[suffix](result)
    assert_allclose(after.iloc[:, 1:-1], before.iloc[:, 1:-1] / 4, atol=1e-5)
    assert_array_equal(after.iloc[:, [0, -1]], before.iloc[:, [0, -1]])
