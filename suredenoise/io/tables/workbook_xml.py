"""Change numbers inside an xlsx archive, and copy everything else.

Loading and saving with openpyxl would drop shapes, pivot details and the cached results of formulas.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

from openpyxl.utils import coordinate_to_tuple

Position = tuple[int, int]
"""A cell's row and column, from 1."""

_CALCULATION = re.compile(rb"<((?:\w+:)?calcPr)\b([^>]*)>")
# The schema puts calcPr after these and before all else.
_BEFORE_CALCULATION = re.compile(rb"</(\w+:|)(?:sheets|functionGroups|externalReferences|definedNames)>")


@dataclass(frozen=True)
class SheetXml:
    """A worksheet's member in the archive, the span of each typed-in number, and its formula cells."""

    member: str
    numbers: dict[Position, tuple[int, int]]
    formulas: set[Position]


def scan_sheets(archive: zipfile.ZipFile) -> dict[str, SheetXml]:
    """Each sheet by its name."""
    book = _workbook_member(archive)
    targets = {link.get("Id"): member for link, member in _links(archive, book)}
    sheets = {}
    for sheet in ElementTree.fromstring(archive.read(book)).iterfind("{*}sheets/{*}sheet"):
        member = targets[next(value for key, value in sheet.items() if key.endswith("}id"))]
        sheets[sheet.attrib["name"]] = _scan(member, archive.read(member))
    return sheets


def write_patched(path: Path, content: bytes, edits: Mapping[str, Mapping[tuple[int, int], bytes]]) -> None:
    """Copy an archive, with spans of its members replaced."""
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(path, "w") as target:
        book = _workbook_member(source)
        for info in source.infolist():
            xml = source.read(info)
            if info.filename == book and any(edits.values()):
                xml = _recalculate_on_load(xml)
            pieces, done = [], 0
            for (start, stop), text in sorted(edits.get(info.filename, {}).items()):
                pieces += [xml[done:start], text]
                done = stop
            target.writestr(info, b"".join([*pieces, xml[done:]]))


def _links(archive: zipfile.ZipFile, member: str) -> list[tuple[ElementTree.Element, str]]:
    folder, name = posixpath.split(member)
    links = ElementTree.fromstring(archive.read(posixpath.join(folder, "_rels", f"{name}.rels")))
    return [
        (link, posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/"))
        for link in links
    ]


def _workbook_member(archive: zipfile.ZipFile) -> str:
    return next(
        member for link, member in _links(archive, "") if link.attrib["Type"].endswith("/officeDocument")
    )


def _scan(member: str, xml: bytes) -> SheetXml:
    sheet = SheetXml(member, {}, set())
    parser = expat.ParserCreate()
    row = column = 0
    numeric = False

    def enter(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, numeric
        tag = tag.rpartition(":")[2]
        if tag == "row":  # References are optional: without one, a row or cell follows the last.
            row, column = int(attributes.get("r", row + 1)), 0
        elif tag == "c":
            row, column = coordinate_to_tuple(attributes["r"]) if "r" in attributes else (row, column + 1)
            numeric = attributes.get("t", "n") == "n"
        elif tag == "f" and column:
            sheet.formulas.add((row, column))
            if attributes.get("t") in (
                "array",
                "dataTable",
            ):  # Only the first cell of the range has the formula.
                bottom, right = coordinate_to_tuple(attributes["ref"].rpartition(":")[2])
                sheet.formulas.update(
                    (r, c) for r in range(row, bottom + 1) for c in range(column, right + 1)
                )
        elif tag == "v" and numeric and (row, column) not in sheet.formulas:
            start = xml.index(b">", parser.CurrentByteIndex) + 1
            if xml[start - 2 : start] != b"/>":
                sheet.numbers[row, column] = start, xml.index(b"<", start)

    def leave(tag: str) -> None:
        if tag.endswith("sheetData"):  # Extensions further down reuse the tag names.
            parser.StartElementHandler = None

    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.Parse(xml, True)
    return sheet


def _recalculate_on_load(xml: bytes) -> bytes:
    """Formulas keep their cached results, which are now stale."""
    if found := _CALCULATION.search(xml):
        others = re.sub(rb"""\s+fullCalcOnLoad=["']\w+["']""", b"", found[2])
        return xml.replace(found[0], b'<%s fullCalcOnLoad="1"%s>' % (found[1], others))
    *_, last = _BEFORE_CALCULATION.finditer(xml)
    return b'%s<%scalcPr fullCalcOnLoad="1"/>%s' % (xml[: last.end()], last[1], xml[last.end() :])
