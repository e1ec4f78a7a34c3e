"""How long a classic NetCDF file must be, by the format's grammar. The library does not check."""

import math
from typing import Any

import numpy as np

_WORD = 4


def least_classic_size(file: Any) -> int:
    """The bytes of the header and the values. Writers may add room between, or drop the last padding."""
    count = 8 if file.data_model == "NETCDF3_64BIT_DATA" else _WORD
    offset = _WORD if file.data_model == "NETCDF3_CLASSIC" else 8
    head = _WORD + count  # Of the file, and of each list: a tag and a count.

    def attributes(owner: Any) -> int:
        sizes = {
            name: len(v) if isinstance(v, str) else np.asarray(v).nbytes for name, v in vars(owner).items()
        }
        return head + sum(count + _padded(len(name)) + head + _padded(size) for name, size in sizes.items())

    size = 3 * head + attributes(file) + sum(2 * count + _padded(len(name)) for name in file.dimensions)
    in_record, records = [], 0
    for name, variable in file.variables.items():
        size += count * (2 + variable.ndim) + _padded(len(name)) + attributes(variable) + head + offset
        if variable.ndim and variable.get_dims()[0].isunlimited():
            in_record.append(math.prod(variable.shape[1:]) * variable.dtype.itemsize)
            records = variable.shape[0]
        else:
            size += _padded(math.prod(variable.shape) * variable.dtype.itemsize)
    record = sum(map(_padded, in_record) if len(in_record) > 1 else in_record)
    return int(size + records * record - (_WORD - 1))


def _padded(size: int) -> int:
    return size + -size % _WORD
