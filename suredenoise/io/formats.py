"""The table of file formats."""

from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal

from suredenoise.io.record import FileError, Record


@dataclass(frozen=True)
class Format:
    """A file format, whose code is the module of the same name in its `folder` of this package.

    Every module has ``read(path, options)`` and ``write(path, record)``. Unless it is for tables, it also has
    ``TYPES``, the names of the types that it stores, narrowest first, and ``arrange(part)``, which lays out
    an array from another format or refuses it. Its ``write`` is given values that are ready to store.
    """

    folder: str
    name: str
    extensions: tuple[str, ...]
    kind: Literal["picture", "audio", "array", "table"]
    several: bool = False
    """Whether a new file can hold more than one array."""
    streams: bool = False
    """Whether it reads and writes lazy arrays, a block at a time."""
    extra: bool = False
    """Whether its library comes with the extra ``all``."""
    creates: bool = True
    """Whether it takes other formats' data, and other types. If not, it lacks ``TYPES`` and ``arrange``."""

    def load(self) -> ModuleType:
        """Import the format's module, and with it the library."""
        try:
            return import_module(f"suredenoise.io.{self.folder}.{self.name}")
        except ModuleNotFoundError as error:
            target = '".[all]"' if self.extra else "."
            raise FileError(
                f"{self.extensions[0]} files need the package {str(error.name).partition('.')[0]}; "
                f"run `pip install {target}` in a clone of suredenoise"
            ) from error


_TEXT_EXTENSIONS = ".csv .tsv .tab .txt .dat .xy .xye .dpt .jdx .dx .asc .prn .lvm .ttt .trt .chi"
TEXT = Format("tables", "text", tuple(_TEXT_EXTENSIONS.split()), "table")
OME_EXTENSIONS = (".ome.tif", ".ome.tiff", ".ome.btf")
OME_ZARR = ".ome.zarr"
_FITS_EXTENSIONS = tuple(stem + packed for stem in (".fits", ".fit", ".fts") for packed in ("", ".gz", ".fz"))
_HDF5_EXTENSIONS = (".h5", ".hdf5", ".hdf", ".he5", ".nxs")
_MRC_EXTENSIONS = (".mrc", ".mrcs", ".map", ".st", ".mrc.gz", ".map.gz")
DICOM = Format("volumes", "dicom", (".dcm", ".dicom", ".ima"), "array", extra=True, creates=False)

FORMATS = (
    Format("images", "png", (".png", ".apng"), "picture"),
    Format("images", "jpeg", (".jpg", ".jpeg", ".jpe", ".jfif"), "picture"),
    Format("images", "bmp", (".bmp",), "picture"),
    Format("images", "webp", (".webp",), "picture"),
    Format("images", "tiff", (".tif", ".tiff", ".btf", *OME_EXTENSIONS), "array", several=True, streams=True),
    Format("volumes", "npy", (".npy",), "array", streams=True),
    Format("volumes", "npz", (".npz",), "array", several=True),
    Format("audio", "wav", (".wav",), "audio", streams=True),
    Format("audio", "flac", (".flac",), "audio"),
    Format("volumes", "fits", _FITS_EXTENSIONS, "array", several=True, extra=True),
    Format("volumes", "nifti", (".nii", ".nii.gz"), "array", extra=True),
    Format("volumes", "zarr", (".zarr", OME_ZARR), "array", several=True, streams=True, extra=True),
    Format(
        "volumes",
        "hdf5",
        _HDF5_EXTENSIONS,
        "array",
        several=True,
        streams=True,
        extra=True,
    ),
    Format("volumes", "netcdf", (".nc", ".nc4"), "array", several=True, streams=True, extra=True),
    Format("volumes", "mat", (".mat",), "array", several=True, extra=True),
    Format("volumes", "mrc", _MRC_EXTENSIONS, "array", streams=True, extra=True),
    DICOM,
    Format("signals", "edf", (".edf", ".bdf"), "array", extra=True, creates=False),
    Format("tables", "xlsx", (".xlsx",), "table", several=True, extra=True),
    Format("tables", "parquet", (".parquet", ".pq"), "table", extra=True),
    TEXT,
)

EXTENSIONS = {extension: format for format in FORMATS for extension in format.extensions}
"""The format of each known extension, in lower case."""


def split_extension(path: Path | str) -> tuple[str, str]:
    """A file's name as stem and extension, in their own case: ``("brain", ".nii.gz")``."""
    return _split_name((path if isinstance(path, Path) else Path(path)).name)


@lru_cache(maxsize=64)
def _split_name(name: str) -> tuple[str, str]:
    path = Path(name)
    double = "".join(path.suffixes[-2:])
    extension = double if double.lower() in EXTENSIONS else path.suffix
    return path.name.removesuffix(extension), extension


def extension_of(path: Path | str) -> str:
    """A file's extension in lower case."""
    return split_extension(path)[1].lower()


def format_of(path: Path | str) -> Format:
    """The format that a file's extension stands for. An unknown extension is a text table."""
    return EXTENSIONS.get(extension_of(path), TEXT)


def format_for(path: Path, record: Record) -> Format:
    """The format in which a record is written to `path`. DICOM's files and folders need no extension."""
    return EXTENSIONS.get(extension_of(path), DICOM if record.format == DICOM.name else TEXT)
