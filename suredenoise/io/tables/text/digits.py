"""Write numbers in a column's own style, with enough digits to hold them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.tables.text.shapes import Number
from suredenoise.io.tables.timeline import typical

_FEWEST_DIGITS, _MOST_DIGITS = 6, 15
_FINER = 1000
"""The last digit is worth at most this fraction of what denoising usually changed."""

_QUADS = (
    (np.arange(10_000)[:, None] // [1000, 100, 10, 1] % 10 + ord("0"))
    .astype(np.uint8)
    .view(np.uint32)
    .ravel()
)


@dataclass(frozen=True)
class Style:
    """How a column is written: `decimals` digits after the mark, and an exponent if there is a `letter`."""

    mark: str
    decimals: int
    letter: bytes
    plus: bool


def choose_style(shapes: Sequence[tuple[Number, int]], mark: str, old: Array, new: Array) -> Style:
    """The style for `new` values in a column whose `old` ones had these shapes, each so many times."""
    sizes = np.abs(new)
    largest = float(sizes.max(where=np.isfinite(sizes), initial=0)) or 1.0
    whole = math.floor(math.log10(largest)) + 1
    changes = np.abs(new - old)
    change = typical(changes[(changes > 0) & (changes < np.inf)]) or largest / 10**_MOST_DIGITS or largest
    digits = max(_FEWEST_DIGITS, whole - math.floor(math.log10(change) - math.log10(_FINER)))

    total = sum(count for _, count in shapes)
    plus = 2 * sum(count for s, count in shapes if s.plus) > sum(
        count for s, count in shapes if not s.negative
    )
    powered = [(s, count) for s, count in shapes if s.letter]
    if 2 * sum(count for _, count in powered) > total or not -8 < whole < _MOST_DIGITS:
        digits = max([digits, *(len(s.digits) for s, _ in powered)])
        return Style(mark, min(digits, _MOST_DIGITS) - 1, powered[0][0].letter if powered else b"e", plus)
    usual = max(shapes, key=lambda pair: pair[1])[0].decimals if shapes else 0
    decimals = max(digits - whole, usual)
    return Style(mark, min(decimals, _MOST_DIGITS - whole), b"", plus)


def format_numbers(values: Array, style: Style) -> Array:
    """A row of bytes for each value. Zero bytes are padding, to be dropped."""
    finite = np.isfinite(values)
    sizes = np.where(finite, np.abs(values), 0)
    tail: list[Array | int] = []
    if style.letter:
        powers = np.floor(np.log10(np.where(sizes > 0, sizes, 1))).astype(np.int64)
        half = powers // 2  # In two steps, as 10**-powers alone can overflow.
        sizes = sizes * 10.0**-half * 10.0 ** (half - powers)
        carried = sizes >= 10 - 0.5 * 10.0**-style.decimals
        sizes[carried] /= 10
        powers += carried
        signs = np.where(powers < 0, ord("-"), ord("+"))
        tail = [style.letter[0], signs[:, None], _digits(np.abs(powers), 2)]
    scaled = np.rint(sizes * 10.0**style.decimals).astype(np.int64)
    digits = _digits(scaled, style.decimals + 1)
    point = digits.shape[1] - style.decimals
    signs = np.where((values < 0) & (scaled > 0), ord("-"), ord("+") * style.plus)
    parts: list[Array | int] = [
        signs[:, None],
        digits[:, :point],
        ord(style.mark) * (style.decimals > 0),
        digits[:, point:],
        *tail,
    ]
    columns = [
        np.broadcast_to(part, (len(values), np.shape(part)[1] if np.ndim(part) else 1)) for part in parts
    ]
    rows = np.concatenate(
        [*columns, np.zeros((len(values), 1), np.uint8)], axis=1, dtype=np.uint8, casting="unsafe"
    )
    rows.view(f"S{rows.shape[1]}")[~finite, 0] = values[~finite].astype("S4")
    return rows


def _digits(numbers: Array, fewest: int) -> Array:
    """Rows of ASCII digits, without the leading zeros beyond `fewest` places."""
    width = max(fewest, len(str(numbers.max())))
    quads = np.empty((len(numbers), -(-width // 4)), np.uint32)
    rest = numbers
    for k in reversed(range(quads.shape[1])):
        higher = rest // 10_000
        quads[:, k] = _QUADS[rest - higher * 10_000]
        rest = higher
    digits = quads.view(np.uint8)[:, -width:]
    for k in range(width - fewest):
        digits[:, k] *= numbers >= 10 ** (width - 1 - k)
    return digits
