"""MATLAB's .mat files. Arrays have MATLAB's order of axes, and its names, such as ``scan.trials{2}``."""

import re
from pathlib import Path

from scipy.io import savemat
from scipy.io.matlab import matfile_version

from suredenoise.io.parts import join_parts
from suredenoise.io.quiet import quiet
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.storage import COMPLEX, FLOATS, INTEGERS
from suredenoise.io.volumes.hierarchy import choose, new_names, read_parts, with_axes_from_values
from suredenoise.io.volumes.mat import version5, version73
from suredenoise.io.volumes.npy import arrange

__all__ = ["TYPES", "arrange", "read", "write"]

TYPES = (*INTEGERS, *FLOATS, *COMPLEX)

_VERSIONS = {1: version5, 2: version73}
_VARIABLE_NAME = re.compile("[A-Za-z][A-Za-z0-9_]{0,62}")


@quiet()
def read(path: Path, options: ReadOptions) -> Record:
    """Read the measurements, or the arrays asked for, from variables, structures and cells."""
    with path.open("rb") as stream:
        version = matfile_version(stream)[0]
    if version not in _VERSIONS:
        raise FileError("the file is of MATLAB 4, or is no MAT file; save it in MATLAB with -v7")
    arrays, others, source = _VERSIONS[version].arrays_in(path.absolute())
    chosen = choose(arrays, options)
    arrays |= {name: with_axes_from_values(arrays[name]) for name in chosen}
    left = [name for name in (*arrays, *others) if name not in chosen]
    return join_parts(read_parts(arrays, chosen, "mat", options), left, version=version, source=source)


@quiet()
def write(path: Path, record: Record) -> None:
    """Write the source with new values, or else a new file of version 5."""
    if record.format == "mat":
        _VERSIONS[record.metadata["version"]].write(path, record)
        return
    names = [name.replace("/", "_") for name in new_names(record.parts)]
    if len(set(names)) < len(names) or not all(map(_VARIABLE_NAME.fullmatch, names)):
        names = [f"data{number + 1}" for number in range(len(names))]
    with path.open("wb") as stream:
        savemat(
            stream,
            {name: part.data for name, part in zip(names, record.parts, strict=True)},
            oned_as="column",
        )
