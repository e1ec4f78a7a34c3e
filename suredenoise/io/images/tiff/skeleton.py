"""What is remembered of a TIFF file, to write it again with new pixels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from suredenoise.core.arrays import Array
from suredenoise.io.images.tiff.directory import Directories, Edits
from suredenoise.io.images.tiff.segments import Coding
from suredenoise.io.storage import Storage

Span = tuple[int, int]
"""A start and an end in the file."""


class Page(NamedTuple):
    directory: int
    offsets: tuple[int, ...]
    sizes: tuple[int, ...]


@dataclass(frozen=True)
class Series:
    """The pages of one part."""

    pages: Sequence[Page | None]
    """None for a plane that was never acquired. ImageJ gives a huge stack only its first page."""
    coding: Coding
    storage: Storage
    run: Span | None
    """Where the pixels are, if they form one uncompressed run. ImageJ relies on that."""
    edits: Edits
    """What decoding changed, such as a palette that became RGB."""
    has_colormap: bool
    description: bytes | None
    """The first page's new description, if it stated a shape that has changed."""
    sign_flips: Array | None = None
    """The bits that were flipped in each sample of a CIELab pixel."""

    @property
    def spans(self) -> list[Span]:
        if self.run:
            return [self.run]
        pages = filter(None, self.pages)
        return [(at, at + size) for p in pages for at, size in zip(p.offsets, p.sizes, strict=True) if size]


@dataclass(frozen=True)
class Skeleton:
    """A file without the pixels that were read."""

    directories: Directories
    series: Sequence[Series]
    kept: Mapping[int, bytes]
    """Every other byte, by position."""
    ome_xml: str | None
    passes_for_ome: bool
    """Whether it has OME's metadata, or at least its extension."""


def merge_spans(spans: Iterable[Span]) -> list[Span]:
    """The spans in order, with those that touch joined."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
