"""``suredenoise denoise``."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from suredenoise.batch.discovery import STREAM, Task, find_tasks
from suredenoise.batch.outcome import Outcome, read_report, write_report
from suredenoise.batch.parts import View
from suredenoise.batch.remote import run_on_cluster
from suredenoise.batch.settings import Settings
from suredenoise.batch.single import Observer, run_task
from suredenoise.cli import summary
from suredenoise.cli.figures import check_figure, check_new, draw_result, save_figure
from suredenoise.cli.options import NEW_FILE, SHARED, make_settings
from suredenoise.cli.terminal import Failure, progress_bar, say
from suredenoise.core.threads import Runner, available_cores
from suredenoise.engine.cluster import Cluster, connect
from suredenoise.io import DTYPES, FileError, Record
from suredenoise.methods import METHODS
from suredenoise.result import Result

_INTERRUPTED = 130
_METHOD_LINES = "\n".join(f"  {name:<12} {method.summary}" for name, method in METHODS.items())


@click.command(epilog=f"\b\nMethods:\n{_METHOD_LINES}")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option(
    "-o",
    "--output",
    metavar="FILE_OR_FOLDER",
    help="Another extension converts. Default: NAME.denoised.EXT beside the input.",
)
@click.option(
    "--method",
    "-m",
    type=click.Choice(list(METHODS)),
    default="sureshrink",
    metavar="M",
    show_default=True,
    help="See the list below.",
)
@click.option(
    "--dtype",
    type=click.Choice(list(DTYPES)),
    metavar="T",
    help="The type to store, such as float32 or uint16. Default: the input's.",
)
@click.option("--report", type=NEW_FILE, metavar="FILE.json", help="Write one JSON record for each file.")
@click.option(
    "--plot",
    type=NEW_FILE,
    metavar="FILE.png",
    help="Draw the input, the output, what was removed, and the noise.",
)
@click.option(
    "--skip-existing",
    is_flag=True,
    help="Leave out the inputs whose output exists, to finish an earlier run.",
)
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run on this Dask cluster, such as tcp://host:8786, whose workers see the same files.",
)
def denoise(
    inputs: tuple[str, ...],
    output: str | None,
    report: Path | None,
    plot: Path | None,
    jobs: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Denoise files, folders or patterns, and write the same kind of files.

    A folder's tree is mirrored under -o. For a table on standard input or output, use - as the name.
    """
    settings = make_settings(options)
    if settings.overwrite and settings.skip_existing:
        raise click.UsageError("--overwrite and --skip-existing contradict each other; give one of them")
    companions = [p for p in (settings.sigma, settings.variance, settings.noise_from) if isinstance(p, Path)]
    replaceable, read = settings.overwrite or settings.skip_existing, [*map(Path, inputs), *companions]
    check_figure(plot, replaceable, read)
    check_new(report, "--report", replaceable, read)
    try:
        earlier = read_report(report) if report and settings.skip_existing and report.exists() else None
        tasks = find_tasks(list(inputs), output, [path for path in (*companions, report, plot) if path])
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    if plot and len(tasks) > 1:
        raise click.UsageError(f"--plot draws one file, and the inputs are {len(tasks)}")

    figures: list[Any] = []

    def draw(record: Record, view: View, result: Result) -> None:
        figures.append(draw_result(record, view, result, tasks[0].source.name))

    outcomes = _run(tasks, settings, jobs or available_cores(), draw if plot else None, scheduler)
    status = int(any(outcome.status == "failed" for outcome in outcomes))
    _print(outcomes, tasks, settings)
    if len(outcomes) < len(tasks):
        say("interrupted: no output is half-written, and --skip-existing finishes the job", err=True)
        status = _INTERRUPTED
    try:
        if report:
            write_report(report, outcomes, settings, earlier)
        if plot and figures:
            save_figure(figures[0], plot, settings.overwrite)
    except (OSError, FileError) as error:
        raise Failure(f"cannot write the report or plot: {error}") from None
    sys.exit(status)


denoise.params[3:3] = SHARED


def _run(
    tasks: list[Task], settings: Settings, workers: int, observer: Observer | None, scheduler: str | None
) -> list[Outcome]:
    """The outcomes in the order of the tasks. After Ctrl-C, those that were finished."""
    outcomes: dict[str, Outcome] = {}
    try:
        with _cluster_at(scheduler) as cluster, progress_bar("Denoising") as progress:
            runner = Runner(workers, progress)
            if cluster:
                finished = run_on_cluster(tasks, settings, runner, observer, cluster)
            elif len(tasks) == 1:
                return [run_task(tasks[0], settings, runner, observer)]
            else:
                from suredenoise.batch.parallel import run_tasks  # multiprocessing is slow to import

                finished = run_tasks(tasks, settings, runner)
            for outcome in finished:
                outcomes[outcome.input] = outcome
    except KeyboardInterrupt:
        pass
    return [outcomes[name] for task in tasks if (name := str(task.source)) in outcomes]


@contextmanager
def _cluster_at(address: str | None) -> Iterator[Cluster | None]:
    if address is None:
        yield None
        return
    try:
        with connect(address) as cluster:
            if not cluster.workers:
                say(f"note: the scheduler at {address} has no workers; waiting for one", err=True)
            yield cluster
    except ConnectionError as error:
        raise Failure(f"--scheduler: {error}") from None


def _print(outcomes: list[Outcome], tasks: list[Task], settings: Settings) -> None:
    if len(tasks) > 1 or (outcomes and outcomes[0].status in ("skipped", "ignored")):
        lines = list(summary.describe_batch(outcomes, settings.method))
    else:
        lines = [line for done in outcomes if done.status == "done" for line in summary.describe_file(done)]
    for line in lines:
        say(line, err=tasks[0].target == STREAM)
    for line in summary.warnings(outcomes):
        say(line, err=True)
