"""Exactly the measured cells of an export change, and each series runs the right way."""

import re

import pytest
from tables.exports import COLUMNS, REFUSED, ROWS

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
