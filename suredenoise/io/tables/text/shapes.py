"""What a cell is, from its shape: its bytes with every digit turned to 0.

A million cells have a few dozen shapes. Each shape is parsed once, and says where in its cells the number or
the parts of the date lie.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from suredenoise.io.tables.grid import CLOCK, DATE, NUMBER, kind_of_text

TO_SHAPE = bytes.maketrans(b"123456789", b"0" * 9)
_LONGEST = 400
"""A longer cell is text."""

PADDING = b" \t\r\0\x1a"
_MINUS = "-|\N{MINUS SIGN}"
_THOUSANDS = "'|\N{RIGHT SINGLE QUOTATION MARK}|\N{NO-BREAK SPACE}|\N{NARROW NO-BREAK SPACE}|\N{THIN SPACE}"
_NUMBERS = {
    mark: re.compile(
        rf"""(?P<number>
            (?:(?P<plus>\+)|(?P<minus>{_MINUS})|(?P<bracket>\())?
            (?P<size>
                (?=[{mark}]?0)(?P<whole>0{{1,3}}(?:(?:{_THOUSANDS}|[{group}])000)+|0*)
                (?:(?P<mark>[{mark}])(?P<fraction>0*))?
                (?:(?P<letter>[eEdD])(?:\+|{_MINUS})?0{{1,4}})?
            )
            (?(bracket)\)|(?(minus)|(?P<trailing>-)?))
        )(?P<error>\(0+\))?(?:[ ]?%)?(?:\s+\#.*)?""".encode(),
        re.VERBOSE,
    )
    for mark, group in ((".", ","), (",", ". "))
}

_MONTHS = (b"jan", b"feb", b"mar", b"apr", b"may", b"jun", b"jul", b"aug", b"sep", b"oct", b"nov", b"dec")
_NAMED = rb"(?P<name>" + b"|".join(_MONTHS) + rb")[a-z]*\.?"
_YEAR = rb"(?P<year>0000|00)"
_TIME = rb"(?P<hour>00?):(?P<minute>00)(?::(?P<second>00))?(?:[.,:](?P<milli>0{1,3})0*)? ?(?P<half>[ap]m)?"
_ZONE = rb" ?(?:z|utc|gmt)? ?(?:[-+]00:?(?:00)?)?"
_DATES = (
    rb"(?P<year>0000)(?P<by>[-/.])(?P<month>00?)(?P=by)(?P<day>00?)",
    rb"(?P<year>0000)[-/](?P<month>00)",
    rb"(?P<either>(?P<day>00?)(?P<by>[-/.])(?P<month>00?))(?P=by)" + _YEAR,
    rb"(?P<day>00?)[- ]?" + _NAMED + rb"[- ]?" + _YEAR,
    _NAMED + rb" (?P<day>00?),? " + _YEAR,
)
_STAMPS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (*(date + rb"(?:(?:[t_]|,? +)" + _TIME + _ZONE + rb")?" for date in _DATES), _TIME + _ZONE)
]
_FIELDS = ("year", "month", "day", "hour", "minute", "second", "milli")


@dataclass(frozen=True)
class Shape:
    """A kind of cell. Its content, without padding and quotes, lies from `start` to `stop`."""

    kind: int
    start: int
    stop: int
    quoted: bool


@dataclass(frozen=True)
class Number(Shape):
    """A number: the span of its `size`, which is all but the sign, and the style it is written in."""

    size: tuple[int, int]
    digits: int
    decimals: int
    negative: bool
    plus: bool
    marked: bool
    letter: bytes
    with_error: bool
    """Its uncertainty follows, in units of its last digit, as in 217(15)."""


@dataclass(frozen=True)
class Stamp(Shape):
    """A time: the span of the digits of each of its `fields`, and the month if that is named."""

    fields: dict[str, tuple[int, int]]
    month: int
    half: bytes
    """``am``, ``pm`` or nothing."""
    either_order: bool
    """Day and month may be the other way round."""


@lru_cache(maxsize=4096)
def describe(shape: bytes, decimal: str) -> Shape:
    """Parse the shape of a cell in a file with this decimal mark."""
    body = shape.strip(PADDING)
    quoted = len(body) > 1 and body[0] == body[-1] == ord('"')
    body = body[1:-1].strip(PADDING) if quoted else body
    start = shape.index(body)
    stop = start + len(body)
    if b"0" in body and len(body) < _LONGEST:
        if number := _NUMBERS[decimal].fullmatch(shape, start, stop):
            return _number(number, quoted)
        for pattern in _STAMPS:
            if stamp := pattern.fullmatch(shape, start, stop):
                return _stamp(stamp, quoted)
    return Shape(kind_of_text(body[:_LONGEST].decode("latin-1")), start, stop, quoted)


def _number(match: re.Match[bytes], quoted: bool) -> Number:
    decimals = len(match["fraction"] or b"")
    return Number(
        NUMBER,
        *match.span("number"),
        quoted,
        size=match.span("size"),
        digits=match["whole"].count(b"0") + decimals,
        decimals=decimals,
        negative=bool(match["minus"] or match["bracket"] or match["trailing"]),
        plus=bool(match["plus"]),
        marked=bool(match["mark"]),
        letter=match["letter"] or b"",
        with_error=bool(match["error"]),
    )


def _stamp(match: re.Match[bytes], quoted: bool) -> Stamp:
    parts = {name: text.lower() for name, text in match.groupdict().items() if text}
    fields = {name: match.span(name) for name in _FIELDS if name in parts}
    month = _MONTHS.index(parts["name"]) + 1 if "name" in parts else 1
    kind = DATE if "year" in parts else CLOCK
    return Stamp(kind, *match.span(), quoted, fields, month, parts.get("half", b""), "either" in parts)
