"""Showing records as a table, in a terminal and in a notebook."""

import html
import math
from abc import ABC, abstractmethod
from typing import Any

_FORMATS = {"risk": "#.4g", "mse": "#.4g", "psnr": ".2f", "ssim": ".4f", "seconds": ".4f"}


class Table(ABC):
    @abstractmethod
    def _records(self) -> list[dict[str, Any]]: ...

    @property
    @abstractmethod
    def caption(self) -> str: ...

    def as_dicts(self) -> list[dict[str, Any]]:
        """The rows, ready for `json.dumps` or `pandas.DataFrame`. What is undefined or infinite is `None`."""
        return [
            {
                name: None if isinstance(cell, float) and not math.isfinite(cell) else cell
                for name, cell in row.items()
            }
            for row in self._records()
        ]

    def _columns(self) -> dict[str, list[str]]:
        """Each heading with its cells under it. A column with nothing in it is left out."""
        records = self._records()
        return {
            name: [
                name,
                *("-" if row[name] is None else format(row[name], _FORMATS.get(name, "")) for row in records),
            ]
            for name in records[0]
            if any(row[name] is not None for row in records)
        }

    def __repr__(self) -> str:
        padded = [
            [(cell.rjust if name in _FORMATS else cell.ljust)(max(map(len, cells))) for cell in cells]
            for name, cells in self._columns().items()
        ]
        return "\n".join([*("  ".join(line) for line in zip(*padded, strict=True)), "", self.caption])

    def _repr_html_(self) -> str:
        columns = self._columns()
        sides = ["right" if name in _FORMATS else "left" for name in columns]

        def line(cells: tuple[str, ...], tag: str) -> str:
            pairs = zip(sides, map(html.escape, cells), strict=True)
            return (
                "<tr>"
                + "".join(f'<{tag} style="text-align:{s}">{text}</{tag}>' for s, text in pairs)
                + "</tr>"
            )

        head, *body = zip(*columns.values(), strict=True)
        rows = "".join(line(cells, "td") for cells in body)
        return (
            f"<table><thead>{line(head, 'th')}</thead><tbody>{rows}</tbody></table>"
            f"<p>{html.escape(self.caption)}</p>"
        )
