"""Drawing and saving the figure that ``--plot`` asks for."""

import math
from pathlib import Path
from typing import Any

from suredenoise.batch.parts import Denoised
from suredenoise.batch.selection import Selection
from suredenoise.core.text import printable
from suredenoise.io import Record
from suredenoise.io.atomic import atomic


def draw_result(done: Denoised, title: str) -> Any:
    """The figure for a file's first array."""
    from suredenoise import plot

    selection = done.selection
    title = f"{title}: {done.part.name}" if done.part.name else title
    labels = own_labels(done.part, selection)
    return plot.result(selection.data, done.result, title=printable(title), **labels)


def own_labels(part: Record, selection: Selection) -> dict[str, Any]:
    """The arguments that show a file's signals under their own names, and against its own axis."""
    if [part.axes[axis] for axis in selection.layout.space_axes] != ["N"]:
        return {}
    positions, label = part.x_axis() or (None, "")
    names = part.labels if len(part.labels) == math.prod(selection.layout.row_shape) else ()
    return {"names": names, "positions": positions, "positions_label": label}


def save_figure(figure: Any, path: Path, overwrite: bool) -> None:
    with atomic(path, overwrite=overwrite) as temporary:
        figure.savefig(temporary)
