"""``suredenoise compare``."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from suredenoise.batch.given_noise import noise_arguments, read_like
from suredenoise.batch.selection import select
from suredenoise.batch.settings import Settings
from suredenoise.batch.single import read_input
from suredenoise.cli.extras import check_names
from suredenoise.cli.figures import own_labels, save_figure
from suredenoise.cli.helping import TopicalCommand
from suredenoise.cli.options import FILE, NEW_FILE, SHARED, make_settings, names, parsed, positive
from suredenoise.cli.terminal import Failure, progress_bar, say
from suredenoise.core.containers import output_dtype
from suredenoise.io import FileError, ReadOptions, Record
from suredenoise.io.limits import in_memory
from suredenoise.methods import BEST, METHODS, find_method
from suredenoise.methods.rules.sureshrink import SureShrink


def _methods(text: str) -> list[str]:
    if text == "all":
        return list(METHODS)
    return [name if name in (BEST, "hybrid") else find_method(name).name for name in names(text)]


@click.command(cls=TopicalCommand)
@click.argument("source", required=False, metavar="[INPUT]", type=click.Path(path_type=Path, allow_dash=True))
@click.option(
    "--methods",
    default="sureshrink,james-stein,universal",
    callback=parsed(_methods),
    metavar="M,M",
    show_default=True,
    help=f"From {', '.join(METHODS)}, {BEST}, and hybrid for sureshrink's hybrid; or 'all'.",
)
@click.option("--reference", type=FILE, metavar="FILE", help="The clean data, to score against.")
@click.option(
    "--add-noise",
    callback=parsed(positive),
    metavar="SIGMA",
    help="Take the input as clean, and add white noise to it.",
)
@click.option(
    "--plot",
    type=NEW_FILE,
    metavar="FILE.png",
    help="Draw the outputs, and each level's SURE curve with both thresholds.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the rows as JSON.")
def compare(
    source: Path | None,
    methods: list[str],
    reference: Path | None,
    add_noise: float | None,
    plot: Path | None,
    as_json: bool,
    jobs: int | None,
    **options: Any,
) -> None:
    """Compare methods on a file, or with no input on Donoho and Johnstone's four signals."""
    settings = make_settings(options)
    if reference and (add_noise or not source):
        raise click.UsageError("--reference needs an INPUT, and cannot go with --add-noise")
    for_files = [settings.variance, settings.noise_from, settings.noise_region, settings.gain, settings.axes]
    for_files += [settings.joint, settings.channel_axis is not None, isinstance(settings.sigma, Path)]
    if not source and any(for_files):
        raise click.UsageError("options about a file's axes or noise need an INPUT")
    if settings.hybrid and "sureshrink" not in methods:
        raise click.UsageError("--hybrid needs sureshrink among --methods")
    check_names({"--plot": plot} if plot else {}, settings.overwrite, [source, reference])
    labels: dict[str, Any] = {}
    try:
        with progress_bar("Comparing") as progress:
            shared = settings.arguments | {"workers": jobs, "progress": progress}
            if source is None:
                table = _on_signals(methods, add_noise or 1, settings, shared)
            else:
                table, labels = _on_file(source, methods, reference, add_noise, settings, shared)
        for line in (json.dumps(table.as_dicts(), indent=2) if as_json else str(table)).splitlines():
            say(line)
        if plot:
            from suredenoise.plot import comparison

            figure = comparison(table, title=source.name if source else None, **labels)
            save_figure(figure, plot, settings.overwrite)
    except (ValueError, TypeError, OSError) as error:
        raise Failure(str(error)) from None


compare.params += SHARED


def _usable(methods: list[str], dimensions: int, settings: Settings) -> list[Any]:
    """All the methods means all that suit the data."""
    suited = [name for name in methods if methods != list(METHODS) or METHODS[name]().suits(dimensions)]
    return [SureShrink(hybrid=True) if name == "hybrid" else settings.method_named(name) for name in suited]


def _on_signals(methods: list[str], level: float, settings: Settings, shared: dict[str, Any]) -> Any:
    from suredenoise.evaluate.comparison import compare_signals

    if isinstance(settings.sigma, tuple):
        shared = shared | {"sigma": settings.sigma[0], "noise": settings.noise}
    elif settings.noise != "auto":
        shared = shared | {"noise": settings.noise}
    return compare_signals(_usable(methods, 1, settings), add_noise=level, **shared)


def _on_file(
    source: Path,
    methods: list[str],
    reference: Path | None,
    level: float | None,
    settings: Settings,
    shared: dict[str, Any],
) -> tuple[Any, dict[str, Any]]:
    """The comparison, and the file's labels for its figure."""
    from suredenoise.evaluate.comparison import compare as compare_methods

    record = _read(source, settings.table)
    if record.others:
        say(f"note: the file holds {len(record.parts)} arrays, and the first is compared", err=True)
    clean = select(_read(reference, read_like(record, settings.table)), settings).data if reference else None
    if level:
        clean = select(record, settings).data
        noise = np.random.default_rng(0).normal(0, level, record.data.shape)
        record = replace(record, data=(record.data + noise).astype(output_dtype(record.data.dtype)))
    selection = select(record, settings)
    options = shared | selection.axes | noise_arguments(record, selection, settings)
    usable = _usable(methods, len(selection.layout.space), settings)
    return compare_methods(selection.data, usable, reference=clean, **options), own_labels(record, selection)


def _read(path: Path, options: ReadOptions) -> Record:
    try:
        return in_memory(read_input(path, options))
    except FileError as error:
        raise FileError(f"{path}: {error}") from error
