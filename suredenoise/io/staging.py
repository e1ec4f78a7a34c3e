"""Values that wait on disk, between being computed in tiles and being written in a format's own order."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array, Region, Shape
from suredenoise.core.lazy_array import LazyArray, Mosaic, Shaped, shape_of
from suredenoise.io.atomic import TEMPORARY_PREFIX
from suredenoise.io.binary.raw import RawArray, raw_blocks
from suredenoise.io.record import FileError

_MASK = np.dtype(bool)


@dataclass(frozen=True)
class TileFolder:
    """A folder with a file for each region assigned. No two tasks share a file, and any can be run again."""

    folder: Path
    shape: Shape
    dtype: np.dtype[Any]

    def __setitem__(self, region: Region, values: Array) -> None:
        name = "_".join(f"{span.start}-{span.stop}" for span in region)
        if hasattr(values, "mask"):
            self._save(f"{name}.mask", np.ma.getmaskarray(values), _MASK)
        self._save(f"{name}.values", values, self.dtype)

    def _save(self, name: str, values: Array, dtype: np.dtype[Any]) -> None:
        unfinished = self.folder / os.urandom(8).hex()
        with unfinished.open("wb") as stream:
            stream.writelines(raw_blocks(values, dtype))
        unfinished.replace(self.folder / name)

    def array(self) -> LazyArray:
        """All that was assigned, which must be everything."""
        files = list(self.folder.glob("*.values"))
        places = [tuple(slice(*map(int, span.split("-"))) for span in file.stem.split("_")) for file in files]
        parts = [
            _Staged(shape_of(place), self.dtype, file) for place, file in zip(places, files, strict=True)
        ]
        values = Mosaic(self.shape, self.dtype, places, parts)
        if sum(part.size for part in parts) != values.size:
            raise FileError(f"some results did not arrive in {self.folder}; do the workers share that disk?")
        return values


@dataclass(eq=False, repr=False)
class _Staged(Shaped):
    path: Path

    def read(self, region: Region) -> Array:
        values, mask = (
            RawArray(self.shape, self.dtype, self.path).read(region),
            self.path.with_suffix(".mask"),
        )
        return (
            np.ma.MaskedArray(values, RawArray(self.shape, _MASK, mask).read(region))
            if mask.exists()
            else values
        )


@dataclass(frozen=True)
class Staging:
    """A hidden folder beside an output, which is made when it is first needed."""

    folder: Path

    def stage(self, shape: Shape, dtype: np.dtype[Any]) -> TileFolder:
        stage = TileFolder(self.folder / os.urandom(4).hex(), shape, dtype)
        stage.folder.mkdir(parents=True)
        needed, free = np.prod(shape, dtype=float) * dtype.itemsize, shutil.disk_usage(stage.folder).free
        if needed > free:
            raise FileError(
                f"the denoised values need {needed / 1e9:.3g} GB on the output's disk while it is written, "
                f"and {free / 1e9:.3g} GB are free"
            )
        return stage

    def computed(self, values: Any) -> LazyArray:
        """A Dask array's values, computed once on the scheduler that the caller has set up."""
        stage = self.stage(values.shape, values.dtype)
        values.store(stage, lock=False)
        return stage.array()


@contextmanager
def staging_beside(output: Path) -> Iterator[Staging]:
    """On the output's disk, since a temporary folder is often small, in memory, or unknown to workers."""
    folder = output.absolute().with_name(TEMPORARY_PREFIX + os.urandom(8).hex())
    try:
        yield Staging(folder)
    finally:
        if folder.exists():
            shutil.rmtree(folder, ignore_errors=True)
