"""TIFF, with its ImageJ, OME and BigTIFF forms."""

from pathlib import Path

from suredenoise.io.formats import OME_EXTENSIONS, extension_of
from suredenoise.io.images.tiff.fresh import write_fresh
from suredenoise.io.images.tiff.patch import write_patched
from suredenoise.io.images.tiff.reader import read
from suredenoise.io.parts import as_image
from suredenoise.io.record import Record
from suredenoise.io.storage import COMPLEX, FLOATS, INTEGERS

__all__ = ["TYPES", "arrange", "read", "write"]

TYPES = (*INTEGERS, "float16", *FLOATS, *COMPLEX)


def arrange(part: Record) -> Record:
    return as_image(part)


def write(path: Path, record: Record) -> None:
    """Write the source with new pixels, or else a new file."""
    ome = extension_of(path) in OME_EXTENSIONS
    if record.format == "tiff" and (not ome or record.metadata["skeleton"].passes_for_ome):
        write_patched(path, record)
    else:
        write_fresh(path, [arrange(part) for part in record.parts], ome=ome)
