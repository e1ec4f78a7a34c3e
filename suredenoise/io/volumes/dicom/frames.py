"""What a header says about each frame, and how the frames make up a volume."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array

_SAME_PLACE_MM = 1e-3


@dataclass(frozen=True)
class Slice:
    """One image of a pydicom dataset."""

    dataset: Any
    index: int

    def get(self, group: str, keyword: str) -> Any:
        """An attribute. Enhanced files keep it in a functional `group` of the frame's, or in a shared one."""
        own = self.dataset.get("PerFrameFunctionalGroupsSequence") or ()
        shared = self.dataset.get("SharedFunctionalGroupsSequence") or ()
        for owner in (*own[self.index : self.index + 1], *shared):
            for item in owner.get(group) or ():
                if item.get(keyword) is not None:
                    return item.get(keyword)
        return self.dataset.get(keyword)

    @property
    def rescale(self) -> tuple[float, float]:
        slope, intercept = (
            self.get("PixelValueTransformationSequence", name)
            for name in ("RescaleSlope", "RescaleIntercept")
        )
        return float(slope or 1), float(intercept or 0)


def frames_of(dataset: Any) -> list[Slice]:
    return [Slice(dataset, index) for index in range(frame_count(dataset))]


def frame_count(dataset: Any) -> int:
    return int(dataset.get("NumberOfFrames") or 1)


def arrangement(frames: Sequence[Slice]) -> tuple[Array, str, float | None]:
    """The frames' numbers laid out along the axes before Y and X, those axes, and the step along Z in mm."""
    numbers, first = np.arange(len(frames)), frames[0].dataset
    if len(frames) == 1:
        return numbers.reshape(()), "", None
    depths = _depths(frames)
    if depths is not None and np.ptp(depths) > _SAME_PLACE_MM:
        order = np.argsort(depths)
        places = np.split(order, np.flatnonzero(np.diff(depths[order]) > _SAME_PLACE_MM) + 1)
        if len({len(place) for place in places}) > 1:
            return numbers, "I", None
        # Times, echoes or directions repeat each place, in the order of the frames.
        grid, step = np.sort(places).T, float(np.ptp(depths)) / (len(places) - 1)
        return (grid[0], "Z", step) if len(grid) == 1 else (grid, "TZ", step)
    if first.get("NumberOfSlices") == len(frames) and "SliceVector" in first:  # A nuclear medicine volume.
        return numbers, "Z", abs(float(first.get("SpacingBetweenSlices") or 0)) or None
    return numbers, "T" if "FrameTime" in first or "FrameTimeVector" in first else "I", None


def _depths(frames: Sequence[Slice]) -> Array | None:
    """How far along their common normal the frames lie, if they are parallel and say where they are."""
    positions = [frame.get("PlanePositionSequence", "ImagePositionPatient") for frame in frames]
    directions = [frame.get("PlaneOrientationSequence", "ImageOrientationPatient") for frame in frames]
    if {np.size(p) for p in positions} != {3} or {np.size(d) for d in directions} != {6}:
        return None
    cosines = np.array(directions, float)
    if not np.allclose(cosines, cosines[0], atol=1e-3):
        return None
    depths: Array = np.array(positions, float) @ np.cross(cosines[0, :3], cosines[0, 3:])
    return depths
