"""Building records from the arrays of a file, and ordering their axes for another format."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from suredenoise.core.arrays import Array
from suredenoise.core.lazy_array import LazyArray
from suredenoise.io.record import FileError, Record
from suredenoise.io.storage import Storage


def make_part(
    stored: Array | LazyArray,
    axes: str,
    format: str,
    storage: Storage | None = None,
    *,
    name: str = "",
    labels: tuple[str, ...] = (),
    alpha: int = 0,
    **metadata: Any,
) -> Record:
    """A record of the numbers that a file stores."""
    if not stored.size:
        raise FileError("the file holds no samples")
    data, described = (storage or Storage.of(stored.dtype)).describe(stored, **metadata)
    return Record(data, axes, described, format, name, labels, alpha)


def join_parts(parts: Sequence[Record], left: Iterable[str] = (), **metadata: Any) -> Record:
    """One record for all of a file's parts, with `metadata` about the whole file."""
    return replace(with_metadata(parts[0], metadata), others=tuple(parts[1:]), left=tuple(left))


def with_metadata(part: Record, metadata: Mapping[str, Any]) -> Record:
    """The same record with further metadata."""
    return replace(part, metadata={**part.metadata, **metadata})


def history_of(record: Record) -> str:
    """The line for a header's history, in printable ASCII. It is empty if the caller of `write` gave none."""
    line: str = record.metadata.get("history", "")
    return re.sub("[^ -~]", lambda found: ascii(found[0])[1:-1], line)


def as_image(part: Record, order: str = "?ITZCYXS") -> Record:
    """An image or a stack with its axes in `order`. Unnamed axes are taken to end in Y, X and any colour."""
    axes, alpha, shape = part.axes, part.alpha, part.data.shape
    if set(axes) == {"?"} and len(axes) == 3 and shape[-1] in (3, 4):
        axes, alpha = "YXS", shape[-1] - 3
    elif set(axes) == {"?"} and len(axes) > 1:
        axes = axes[2:] + "YX"
    if not {"X", "Y"} <= set(axes) <= set(order):
        raise FileError("this format holds images, and the data is a signal; write .npy or .csv")
    ranks = sorted(range(len(axes)), key=lambda axis: order.index(axes[axis]))
    return replace(part, data=part.data.transpose(ranks), axes="".join(axes[i] for i in ranks), alpha=alpha)
