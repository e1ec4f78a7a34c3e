"""Showing a user's text as it is."""

from collections.abc import Callable


def printable(text: str, can_show: Callable[[str], bool] = str.isprintable) -> str:
    r"""The text with an escape in place of each character that would be obeyed or lost.

    >>> print(printable("温度\x1b[31m"))
    温度\x1b[31m
    """
    return "".join(char if can_show(char) else char.encode("unicode_escape").decode() for char in text)
