"""Reading and writing bytes."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from suredenoise.io.record import FileError

TRUNCATED = "the file is truncated: it ends before its data does"


def read_exactly(stream: IO[bytes], size: int) -> bytes:
    """The next `size` bytes."""
    content = stream.read(size)
    if len(content) < size:
        raise FileError(TRUNCATED)
    return content


@contextmanager
def open_maybe_gzipped(path: Path, mode: str) -> Iterator[IO[bytes]]:
    """A binary stream, through gzip if the name ends in ``.gz``."""
    with path.open(mode) as file:
        if path.suffix.lower() != ".gz":
            yield file
            return
        # With no name or time in the header, the same data gives the same bytes.
        with gzip.GzipFile("", mode, compresslevel=1, fileobj=file, mtime=0) as stream:
            yield cast(IO[bytes], stream)
