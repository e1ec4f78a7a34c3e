"""What a cell is, from its shape: its bytes with every digit turned to 0.

A million numbers have a few dozen shapes. Each shape is parsed once, and says which bytes of its cells are
digits and what they weigh, so the cells themselves are only ever touched by NumPy.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from suredenoise.io.tables.grid import CLOCK, DATE, NUMBER, kind_of_text

TO_SHAPE = bytes.maketrans(b"123456789", b"0" * 9)
LONGEST = 64
"""A longer cell is judged by this many bytes."""

PADDING = b" \t\r\0\x1a"
_CELL = re.compile(
    rb"""[ \t\0]*+(?:(?P<quote>")[ \t]*+)?(?P<body>.*?)[ \t]*(?(quote)")[ \t\r\0\x1a]*""", re.DOTALL
)
_MINUS = "-|\N{MINUS SIGN}"
_THOUSANDS = "'|\N{RIGHT SINGLE QUOTATION MARK}|\N{NO-BREAK SPACE}|\N{NARROW NO-BREAK SPACE}|\N{THIN SPACE}"
_NUMBERS = {
    mark: re.compile(
        rf"""(?P<number>
            (?:(?P<plus>\+)|(?P<minus>{_MINUS})|(?P<bracket>\())?
            (?=[{mark}]?0)(?P<whole>0{{1,3}}(?:(?:{_THOUSANDS}|[{group}])000)+|0*)
            (?:(?P<mark>[{mark}])(?P<fraction>0*))?
            (?:(?P<letter>[eEdD])(?:\+|(?P<down>{_MINUS}))?(?P<exponent>0{{1,3}}))?
            (?(bracket)\)|(?(minus)|(?P<trailing>-)?))
        )(?:[ ]?%)?(?:\s+\#.*)?""".encode(),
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
# Where each part of a time stamp ends in the integer YYYYMMDDHHMMSSmmm.
_PLACES = {"year": 13, "month": 11, "day": 9, "hour": 7, "minute": 5, "second": 3}


@dataclass(frozen=True)
class Shape:
    """A kind of cell. Its content, without padding and quotes, lies from `start` to `stop`."""

    kind: int
    start: int
    stop: int
    quoted: bool


@dataclass(frozen=True)
class Number(Shape):
    """A number: where its `digits` and the digits of its `exponent` are, and the style it is written in."""

    digits: tuple[int, ...]
    decimals: int
    exponent: tuple[int, ...]
    exponent_sign: int
    negative: bool
    plus: bool
    marked: bool
    grouped: bool
    letter: bytes


@dataclass(frozen=True)
class Stamp(Shape):
    """A time: the digits at `places`, times their powers of ten, plus `offset` make YYYYMMDDHHMMSSmmm."""

    places: tuple[tuple[int, int], ...]
    offset: int
    half: bytes
    """``am``, ``pm`` or nothing."""
    either_order: bool
    """Day and month may be the other way round."""


@lru_cache(maxsize=4096)
def describe(shape: bytes, decimal: str) -> Shape:
    """Parse the shape of a cell in a file with this decimal mark."""
    cell = _CELL.fullmatch(shape)
    assert cell  # The body matches anything.
    start, stop = cell.span("body")
    quoted = bool(cell["quote"])
    if b"0" in shape:
        if number := _NUMBERS[decimal].fullmatch(shape, start, stop):
            return _number(number, quoted)
        for pattern in _STAMPS:
            if stamp := pattern.fullmatch(shape, start, stop):
                return _stamp(stamp, quoted)
    return Shape(kind_of_text(cell["body"].decode("latin-1")), start, stop, quoted)


def _number(match: re.Match[bytes], quoted: bool) -> Number:
    def digits(group: str) -> tuple[int, ...]:
        return tuple(i for i in range(*match.span(group)) if match.string[i] == ord("0"))

    return Number(
        NUMBER,
        *match.span("number"),
        quoted,
        digits=digits("whole") + digits("fraction"),
        decimals=len(digits("fraction")),
        exponent=digits("exponent"),
        exponent_sign=-1 if match["down"] else 1,
        negative=bool(match["minus"] or match["bracket"] or match["trailing"]),
        plus=bool(match["plus"]),
        marked=bool(match["mark"]),
        grouped=bool(match["whole"].strip(b"0")),
        letter=match["letter"] or b"",
    )


def _stamp(match: re.Match[bytes], quoted: bool) -> Stamp:
    parts = {name: text for name, text in match.groupdict().items() if text}
    ends = _PLACES | {"milli": 3 - len(parts.get("milli", b""))}
    places = tuple(
        (i, end + match.end(name) - 1 - i)
        for name, end in ends.items()
        if name in parts
        for i in range(*match.span(name))
    )
    # A time of day falls on 1 January 1970, so that its value is the seconds since midnight.
    year = {0: 1970, 2: 2000, 4: 0}[len(parts.get("year", b""))]
    month = _MONTHS.index(parts["name"].lower()) + 1 if "name" in parts else "month" not in parts
    offset = (year * 10_000 + month * 100 + ("day" not in parts)) * 10 ** _PLACES["day"]
    kind = DATE if "year" in parts else CLOCK
    return Stamp(
        kind, *match.span(), quoted, places, offset, parts.get("half", b"").lower(), "either" in parts
    )
