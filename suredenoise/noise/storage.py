"""A noise model's fields as versioned JSON."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from suredenoise.noise.level import KNOTS, Level
from suredenoise.noise.spectrum import Spectrum, knots

_FORMAT = "suredenoise noise model"
_VERSION = 1
_MOST_BYTES = 2**30
_LEVEL_WIDTHS = {"bounds": (2,), "parabola": (3,), "table": (KNOTS,), "local": (2,)}


def to_json(parts: dict[str, Any]) -> str:
    def plain(value: Any) -> Any:
        return vars(value) if isinstance(value, Level | Spectrum) else value.tolist()

    return json.dumps({"format": _FORMAT, "version": _VERSION} | parts, default=plain, allow_nan=False)


def from_file(path: Path) -> dict[str, Any]:
    """The fields of a `NoiseModel`."""
    if path.stat().st_size > _MOST_BYTES:
        raise ValueError(f"{path.name} is no noise model: it is larger than 1 GiB")
    try:
        stored = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path.name} is no noise model: it is not JSON ({error})") from error
    if not isinstance(stored, dict) or stored.get("format") != _FORMAT:
        raise ValueError(
            f"{path.name} is no noise model: it was not written by NoiseModel.save or --save-noise"
        )
    if stored.get("version") != _VERSION:
        raise ValueError(f"{path.name} has version {stored.get('version')!r}; it needs a later suredenoise")
    try:
        return _fields(stored)
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise ValueError(f"{path.name} is a damaged noise model: {error!r}") from error


def _fields(stored: dict[str, Any]) -> dict[str, Any]:
    items, channels = form = np.shape(stored["scale"])

    def array(source: dict[str, Any], name: str, *shape: int) -> Any:
        values = np.array(source[name], float)
        if values.shape[: len(shape)] != shape or not np.isfinite(values).all():
            raise ValueError(f"{name} must be finite numbers of the shape {shape}")
        return values

    parts = {name: array(stored, name, *form) for name in ("scale", "uncertainty")}
    parts |= {
        name: stored[name] and array(stored, name, *form) for name in ("basis", "wild", "doubt", "scores")
    }
    if (parts["scale"] < 0).any():
        raise ValueError("scale must be zero or more")
    if spectrum := stored["spectrum"]:
        ndim = np.ndim(spectrum["power"]) - 2
        parts["spectrum"] = Spectrum(array(spectrum, "power", *form, *knots(ndim).shape * ndim))
    if level := stored["level"]:
        names = (field.name for field in fields(Level))
        parts["level"] = Level(*(array(level, n, items * channels, *_LEVEL_WIDTHS.get(n, ())) for n in names))
    parts["noted"] = {note: array(stored["noted"], note, items) > 0 for note in stored["noted"]}
    parts |= {
        name: bool(stored[name]) for name in ("is_complex", "serves_any_channels", "is_rician", "is_mosaic")
    }
    return parts | {"shape": tuple(map(int, stored["shape"])), "notes": tuple(map(str, stored["notes"]))}
