"""NeXus: the NXdata groups of an HDF5 file name its measurements, their errors and their axes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from suredenoise.io.choice.cf import text_of
from suredenoise.io.record import FileError


@dataclass(frozen=True)
class Signal:
    """Datasets of h5py."""

    values: Any
    errors: Any | None
    x: Any | None


def signals_in(group: Any) -> Iterator[Signal]:
    """What a group marks as its data, in the present way or in that before 2014."""
    if text_of(group.attrs, "NX_class") != "NXdata":
        return
    if main := text_of(group.attrs, "signal"):
        names = [main, *text_of(group.attrs, "auxiliary_signals").split()]
    else:
        names = [n for n, node in group.items() if node is not None and text_of(node.attrs, "signal") == "1"]
    for name in names:
        if (values := group.get(name)) is None:
            raise FileError(f"the NeXus signal {group.name}/{name} is missing, or links to a missing file")
        errors = [f"{name}_errors", text_of(values.attrs, "uncertainties"), "errors" * (name == names[0])]
        axes = re.split("[ :,]+", text_of(group.attrs, "axes") or text_of(values.attrs, "axes"))
        yield Signal(values, _first(group, errors), _first(group, axes) if len(axes) == 1 else None)


def _first(group: Any, names: list[str]) -> Any | None:
    return next((group.get(name) for name in names if name.strip(".") and name in group), None)
