"""Which images of a FITS file are its science data, and which hold their noise. Images are HDUs by name."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from suredenoise.io.choice.evidence import is_measured
from suredenoise.io.choice.names import as_uncertainty, is_about_another, listed
from suredenoise.io.record import FileError

_SCIENCE = re.compile(r"(|.*[_ .-])(SCI(ENCE)?|DATA|FLUX|IMAGE)(\d*)", re.IGNORECASE)
_STATED_POWERS = {
    "MSE": 0.5,
    "RMSE": 1.0,
    "INVMSE": -0.5,
    "INVRMSE": -1.0,
    "VarianceUncertainty": 0.5,
    "StdDevUncertainty": 1.0,
    "InverseVariance": -0.5,
}
"""What ESO's HDUCLAS3 and astropy's UTYPE call an uncertainty, and the power of it that is sigma."""


def science_images(images: Mapping[str, Any], values_of: Callable[[str], Any]) -> list[str]:
    """Those marked as data, else a nameless primary image and its like, else those that look measured."""
    if len(images) == 1:
        return list(images)
    free = {name: hdu for name, hdu in images.items() if not is_about_another(hdu.name)}
    marked = [n for n, hdu in free.items() if hdu.name == "SCI" or hdu.header.get("HDUCLAS2") == "DATA"]
    if not marked and "PRIMARY" in free:
        marked = [name for name, hdu in free.items() if hdu.name in ("PRIMARY", "")]
    marked = marked or [name for name, hdu in free.items() if _SCIENCE.fullmatch(hdu.name)]
    if names := marked or [name for name in free if is_measured(values_of(name), ordered=True)]:
        return names
    raise FileError(f"no image looks like a measurement; choose from {listed(list(images))} with --datasets")


def uncertainty_of(name: str, images: Mapping[str, Any]) -> tuple[str, float] | None:
    """The image that holds the noise of another, and the power of its values that is sigma."""
    hdu = images[name]
    if "SIMPLE" in hdu.header:
        prefixes = ["", f"{hdu.name}_"]
    else:
        science = _SCIENCE.fullmatch(hdu.name)
        prefixes = [f"{hdu.name}_", *([science[1]] if science else [])]
    repeat = name.removeprefix(hdu.name)  # The second SCI goes with the second ERR.
    for other, candidate in images.items():
        prefix, power = as_uncertainty(candidate.name) or (None, None)
        for key in ("HDUCLAS3", "UTYPE"):
            power = _STATED_POWERS.get(candidate.header.get(key), power)
        is_named = candidate.name == hdu.header.get("ERRDATA") or prefix in prefixes
        is_paired = candidate.ver == hdu.ver and (
            hdu.ver > 1 or other.removeprefix(candidate.name) in (repeat, "")
        )
        if power and is_named and is_paired and other != name and candidate.shape == hdu.shape:
            return other, power
    return None
