"""What an array's name says about it, and finding the arrays that the user named."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from suredenoise.io.record import FileError, ReadOptions

_UNCERTAINTIES = {
    "i(nv)?_?var(iance)?": -0.5,
    "var(iance)?s?|stat": 0.5,
    "err(or)?s?|sigma|std(dev)?|rms|uncert(ainty|ainties)?": 1.0,
}
"""Names for the noise of another array, and the power of their values that is its standard deviation."""
_ABOUT_ANOTHER = re.compile(
    rf"(^|[/_ .-])({'|'.join(_UNCERTAINTIES)}|[a-z]*(masks?|dq|flags?)|labels?|seg(mentation|map)?s?|bpm"
    r"|qual(ity)?|status|triggers?|weights?|wht|exp(osure|map)|ind(ex|ices)|ids?|time(stamp)?s?"
    r"|wave(length)?s?|lat(itude)?|lon(gitude)?|bounds|bnds)[_ .-]?\d*$|(^|/)labels/",
    re.IGNORECASE,
)
_MOST_LISTED = 20


def is_about_another(name: str) -> bool:
    """Whether a name ends in a word for the errors, flags or coordinates of a measurement."""
    return bool(_ABOUT_ANOTHER.search(name))


def as_uncertainty(name: str) -> tuple[str, float] | None:
    """For a name such as ``B_IVAR``: what comes before the last word, and the power that gives sigma."""
    for word, power in _UNCERTAINTIES.items():
        if found := re.fullmatch(rf"(|.*?[_ .-])({word})", name, re.IGNORECASE):
            return found[1], power
    return None


def listed(names: Sequence[str]) -> str:
    """Names for a message."""
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def asked_for(
    names: Sequence[str], options: ReadOptions, aliases: Mapping[str, Sequence[str]] | None = None
) -> list[str]:
    """The names that `datasets` picks, in the file's order. Case counts only where it tells names apart."""
    picked = set[str]()
    for text in options.datasets or ():
        asked = text.strip("/")
        found = [name for name in names if name == asked] or [
            name
            for name in names
            if asked.lower() in (known.lower() for known in (name, *(aliases or {}).get(name, ())))
        ]
        if not found:
            raise FileError(f"no array of numbers is called {asked!r}; choose from {listed(names)}")
        picked.update(found)
    return [name for name in names if name in picked]


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with ``:1``, ``:2`` and so on after those that repeat."""
    totals, seen = Counter(names), Counter[str]()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(f"{name}:{seen[name]}" if totals[name] > 1 else name)
    return numbered
