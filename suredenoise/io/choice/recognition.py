"""Files that their extension does not place: DICOM under any name, and vendors' formats."""

import codecs
from pathlib import Path

from suredenoise.io.formats import DICOM, EXTENSIONS, TEXT, Format, extension_of
from suredenoise.io.record import FileError

_VENDORS = {
    ".nd2": ("a Nikon ND2 image", "nd2"),
    ".czi": ("a Zeiss CZI image", "pylibCZIrw"),
    ".lif": ("a Leica LIF image", "liffile"),
    ".oib .oif": ("an Olympus FluoView image", "oiffile"),
    ".dm3 .dm4": ("a Gatan DigitalMicrograph image", "rosettasciio"),
    ".spc": ("an SPC spectrum", "spectrochempy"),
    ".spa .spg": ("a Thermo OMNIC spectrum", "spectrochempy"),
    ".wdf": ("a Renishaw WiRE spectrum", "renishawWiRE"),
    ".arw .cr2 .cr3 .dng .nef .orf .pef .raf .rw2": ("a camera's raw photo", "rawpy"),
}
_READERS = {extension: entry for extensions, entry in _VENDORS.items() for extension in extensions.split()}
_HEAD_BYTES = 4096


class Unsupported(FileError):
    """A file is sound, but of a kind that is not denoised here, such as a vendor's format."""


def unsupported(what: str, library: str) -> Unsupported:
    return Unsupported(
        f"the file is {what}, which is not read here; load it with the Python package {library}, "
        "and save it as .tif or .npy"
    )


def format_in(path: Path) -> Format:
    """The format in which to read a file or folder."""
    extension = extension_of(path)
    if extension in EXTENSIONS:
        return EXTENSIONS[extension]
    if path.is_dir():
        if not is_series(path):
            raise FileError("a folder is read as one file only if it holds one DICOM series")
        return DICOM
    head = _head(path)
    if _is_dicom(head):
        return DICOM
    # Some instruments give these extensions to text.
    if extension in _READERS and b"\0" in head and not head.startswith((codecs.BOM_LE, codecs.BOM_BE)):
        raise unsupported(*_READERS[extension])
    return TEXT


def series_files(folder: Path) -> list[Path]:
    """A folder's DICOM files, or none if it also holds folders, or data other than notes and an index."""
    files = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name.upper() == "DICOMDIR":
            continue
        extension = extension_of(path)
        if path.is_dir() or (EXTENSIONS.get(extension, DICOM) is not DICOM and extension != ".txt"):
            return []
        if extension in DICOM.extensions or _is_dicom(_head(path)):
            files.append(path)
    return files


def is_series(folder: Path | str) -> bool:
    """Whether a folder holds the images of one DICOM series, and so counts as one file."""
    try:
        files = series_files(Path(folder))
        return len(files) > 1 and bool(DICOM.load().are_one_series(files))
    except (OSError, FileError):  # Taken one by one, the files will each say what is wrong.
        return False


def _head(path: Path) -> bytes:
    if not path.is_file():  # What is read from a pipe is gone.
        return b""
    try:
        with path.open("rb") as stream:
            return stream.read(_HEAD_BYTES)
    except OSError:
        return b""


def _is_dicom(head: bytes) -> bool:
    return head[128:132] == b"DICM"
