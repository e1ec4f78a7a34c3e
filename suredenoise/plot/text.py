"""A user's text in a figure: never mathematics, never a control code, and never an empty box."""

import textwrap
from contextlib import suppress
from functools import cache
from typing import Any

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

from suredenoise.core.text import printable


def literal(text: str, width: int = 70, lines: int = 2) -> tuple[str, dict[str, Any]]:
    """What to draw for `text`, and with which properties. Each of its lines takes at most `lines`."""
    usual = FontProperties()
    own = get_font(findfont(usual))
    lacking = {char for char in text if char.isprintable() and not own.get_char_index(ord(char))}
    families = {char: _family_with(char) for char in sorted(lacking)}

    def can_show(char: str) -> bool:
        return char.isprintable() and (char not in families or families[char] is not None)

    shown = [printable(line, can_show) for line in text.split("\n")]
    wrapped = [textwrap.fill(line, width, max_lines=lines, placeholder=" …") for line in shown]
    family = [*usual.get_family(), *dict.fromkeys(filter(None, families.values()))]
    return "\n".join(wrapped), {"parse_math": False, "usetex": False, "family": family}


@cache
def _family_with(char: str) -> str | None:
    """An installed font that has a character. Last Resort has them all, but only as boxes."""
    for font in sorted(fontManager.ttflist, key=lambda font: font.name):
        is_plain = (font.weight, font.style) == (400, "normal") and not font.name.startswith("Last Resort")
        with suppress(OSError, RuntimeError):  # Matplotlib's list outlives a font that is removed.
            if is_plain and get_font(font.fname).get_char_index(ord(char)):
                return font.name
    return None
