"""A noise model in words, and as plain data."""

from dataclasses import asdict
from typing import Any

import numpy as np

_LISTED = 4
_INTENSITIES = 17


def _number(value: float) -> str:
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e6 else f"{value:.3g}"


def _numbers(values: Any) -> str:
    flat = np.ravel(values)
    if len(flat) > _LISTED:
        return " to ".join(dict.fromkeys([_number(flat.min()), _number(flat.max())]))
    return " / ".join(map(_number, flat))


def _is_line(model: Any) -> bool:
    return model.kind == "poisson" and not np.isnan(model.gain).any()


def represent(model: Any) -> str:
    fields = [f"kind={model.kind!r}", f"sigma={_numbers(model.sigma)}"]
    if _is_line(model):
        fields += [f"gain={_numbers(model.gain)}", f"offset={_numbers(model.offset)}"]
    if model.level is not None and model.spectrum is not None:
        fields.append("correlated=True")
    return f"NoiseModel({', '.join(fields)})"


def describe(model: Any) -> str:
    if not model.scale.any():
        return "no noise"
    sigma = f"sigma {_numbers(model.sigma)}"
    if model.level is None:
        return f"{model.kind} noise, {sigma}"
    correlated = "" if model.spectrum is None else "correlated "
    if model.is_rician:
        return f"{correlated}Rician noise, {sigma}"
    if _is_line(model):
        return (
            f"{correlated}photon noise, gain {_numbers(model.gain)}, offset {_numbers(model.offset)}, {sigma}"
        )
    return (
        f"{correlated}noise that varies with {'position' if model.kind == 'uneven' else 'intensity'}, {sigma}"
    )


def as_dict(model: Any) -> dict[str, Any]:
    fields = {"kind": model.kind, "sigma": model.sigma, "uncertainty": model.shown(model.uncertainty)}
    if _is_line(model):
        fields |= {"gain": model.gain, "offset": model.offset}
    if model.spectrum is not None:
        fields["sigma_by_level"] = model.sigma_by_level()
    if span := model.intensity_range:
        intensities = np.linspace(span[0], span[1], _INTENSITIES)
        fields |= {"intensities": intensities, "sigma_by_intensity": model.sigma_by_intensity(intensities)}
    plain = {name: np.asarray(value).tolist() for name, value in (fields | {"notes": model.notes}).items()}
    return plain | {"candidates": [asdict(candidate) for candidate in model.candidates]}
