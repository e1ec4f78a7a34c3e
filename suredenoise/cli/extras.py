"""The files that a run writes besides the denoised ones: the report, the plot and the noise model."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

from suredenoise.batch.outcome import Outcome, write_report
from suredenoise.batch.parts import Denoised
from suredenoise.batch.settings import Settings
from suredenoise.cli.figures import draw_result, save_figure
from suredenoise.io.atomic import atomic
from suredenoise.noise import NoiseModel

_EXTENSIONS = {"--plot": (".png", ".pdf", ".svg", ".jpg", ".jpeg"), "--save-noise": (".json",)}


def check_names(paths: dict[str, Path], replaceable: bool, inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work is done, a file that would be of the wrong kind or replace another."""
    named: dict[Path, str] = {}
    for option, path in paths.items():
        if (first := named.setdefault(path.resolve(), option)) != option:
            raise click.UsageError(f"{first} and {option} need different names")
        if option in _EXTENSIONS and path.suffix.lower() not in _EXTENSIONS[option]:
            raise click.UsageError(f"{option} needs a name that ends in {', '.join(_EXTENSIONS[option])}")
        if os.path.lexists(path) and not replaceable:
            raise click.UsageError(f"{option}: {path} exists; use --overwrite to replace it")
    if any(map(os.path.lexists, named)):
        for source in filter(None, inputs):
            if clash := named.get(source.resolve()):
                raise click.UsageError(f"{clash} cannot name an input")


@dataclass
class Extras:
    """A failure to make one is kept in `troubles`, since the denoised files stand whatever it is."""

    settings: Settings
    report: Path | None
    plot: Path | None
    noise: Path | None
    troubles: list[str] = field(default_factory=list)
    _figure: Any = None
    _model: NoiseModel | None = None

    @property
    def of_one_file(self) -> dict[str, Path]:
        """Those that need to see a result, by option."""
        return {
            option: path for option, path in (("--plot", self.plot), ("--save-noise", self.noise)) if path
        }

    @property
    def paths(self) -> dict[str, Path]:
        return self.of_one_file | ({"--report": self.report} if self.report else {})

    def observe(self, title: str, done: Denoised) -> None:
        self._model = done.result.noise
        if self.plot:
            with self._attempt(f"the plot {self.plot}"):
                self._figure = draw_result(done, title)

    def write_report(self, outcomes: list[Outcome], earlier: list[dict[str, Any]]) -> bool:
        """Whether the records are safe, or were not wanted."""
        if self.report is None:
            return True
        with self._attempt(f"the report {self.report}"):
            write_report(self.report, outcomes, self.settings, earlier)
            return True
        return False

    def write_observed(self) -> None:
        replaces = self.settings.replaces_extras
        if self.noise and self._model:
            with (
                self._attempt(f"the noise model {self.noise}"),
                atomic(self.noise, overwrite=replaces) as draft,
            ):
                self._model.save(draft)
        if self.plot and self._figure:
            with self._attempt(f"the plot {self.plot}"):
                save_figure(self._figure, self.plot, replaces)

    @contextmanager
    def _attempt(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.troubles.append(f"cannot write {what}: {error}")
