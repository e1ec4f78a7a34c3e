"""``suredenoise denoise``."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import click

from suredenoise.batch.discovery import STREAM, Task, find_tasks
from suredenoise.batch.journal import Journal
from suredenoise.batch.likeness import joint_advice
from suredenoise.batch.local import run_here
from suredenoise.batch.outcome import Outcome, read_report
from suredenoise.batch.related import run_jointly
from suredenoise.batch.remote import run_on_cluster
from suredenoise.batch.settings import Settings
from suredenoise.batch.single import Observer
from suredenoise.cli import summary
from suredenoise.cli.extras import Extras, check_names
from suredenoise.cli.helping import TopicalCommand
from suredenoise.cli.options import NEW_FILE, SHARED, make_settings
from suredenoise.cli.terminal import INTERRUPTED, Failure, progress_bar, say
from suredenoise.core.interrupts import interrupts_held
from suredenoise.core.threads import Runner, available_cores
from suredenoise.engine.cluster import Cluster, connect
from suredenoise.io import DTYPES
from suredenoise.methods import BEST, METHODS

_METHODS = {name: method.summary for name, method in METHODS.items()}
_METHODS[BEST] = "whichever has the least estimated error on a sample of each file"
_METHOD_LINES = "\n".join(f"  {name:<12} {summary}" for name, summary in _METHODS.items())


@click.command(cls=TopicalCommand, epilog=f"\b\nMethods:\n{_METHOD_LINES}")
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
    type=click.Choice(list(_METHODS)),
    default="sureshrink",
    metavar="M",
    show_default=True,
    help="See the list below.",
)
@click.option(
    "--dtype",
    type=click.Choice(list(DTYPES)),
    metavar="T",
    help="The type to store, such as float32 or uint16. Default: the input's, unless rounding would do harm.",
)
@click.option("--report", type=NEW_FILE, metavar="FILE.json", help="Write one JSON record for each file.")
@click.option(
    "--plot",
    type=NEW_FILE,
    metavar="FILE.png",
    help="Draw the input, the output, what was removed, and the noise. Also .pdf, .svg or .jpg.",
)
@click.option(
    "--save-noise",
    type=NEW_FILE,
    metavar="FILE.json",
    help="Save the noise model, which --noise-from can apply to other files.",
)
@click.option(
    "--skip-existing",
    is_flag=True,
    help="Leave out the inputs that have their output, to finish an interrupted run.",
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
    save_noise: Path | None,
    jobs: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Denoise files, folders or patterns, and write the same kind of files.

    A folder's tree is mirrored under -o. For a table on standard input or output, use - as the name.

    \b
    suredenoise denoise photo.png --method nonlocal --plot check.png
    suredenoise denoise spectra -o clean --joint --report report.json
    suredenoise denoise movie.tif --axes TYX --method blend
    """
    settings = make_settings(options | {"is_reported": report is not None})
    if settings.hybrid and settings.method != "sureshrink":
        raise click.UsageError(f"--hybrid is an option of sureshrink, not of {settings.method}")
    companions = [p for p in (settings.sigma, settings.variance, settings.noise_from) if isinstance(p, Path)]
    extras = Extras(settings, report, plot, save_noise)
    check_names(extras.paths, settings.replaces_extras, [*map(Path, inputs), *companions])
    try:
        earlier = read_report(report) if report and settings.skip_existing and report.exists() else []
        tasks = find_tasks(list(inputs), output, [*companions, *extras.paths.values()])
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    is_one_set = settings.joint and len(tasks) > 1
    if is_one_set and scheduler:
        raise click.UsageError("--joint across files runs on this machine; leave out --scheduler")
    if extras.of_one_file and len(tasks) > 1 and not is_one_set:
        raise click.UsageError(
            f"{next(iter(extras.of_one_file))} is for one file, and there are {len(tasks)}"
        )
    journal = Journal(tasks, settings)
    if settings.overwrite and settings.skip_existing and not journal.continues_a_run:
        raise click.UsageError("--overwrite and --skip-existing contradict each other; give one of them")

    title = f"The first of {len(tasks)} files" if is_one_set else tasks[0].source.name
    observer = partial(extras.observe, title) if extras.of_one_file else None
    advice = joint_advice(tasks, settings)  # before the run, which may replace the inputs
    with suppress(KeyboardInterrupt), _cluster_at(scheduler) as cluster:
        _run(journal, tasks, settings, jobs or available_cores(), observer, cluster)
    # The report comes before anything is printed, since printing can fail or wait for ever.
    with suppress(KeyboardInterrupt), interrupts_held():
        journal.admit()  # An interrupt may have come first, and the advice below needs the journal.
        outcomes = list(filter(None, (journal.outcomes.get(str(task.source)) for task in tasks)))
        is_reported = extras.write_report(outcomes, earlier + journal.earlier_records())
        journal.close(is_complete=len(outcomes) == len(tasks), is_reported=is_reported)
    extras.write_observed()
    _print(outcomes, tasks, settings)
    if advice and any(outcome.status == "done" for outcome in outcomes):
        say(f"note: {advice}", err=True)
    for trouble in extras.troubles:
        say(f"error: {trouble}", err=True)
    if len(outcomes) < len(tasks):
        way_on = "; run it again with --skip-existing to finish the job" if len(tasks) > 1 else ""
        say(f"interrupted: no output is half-written{way_on}", err=True)
        sys.exit(INTERRUPTED)
    sys.exit(int(bool(extras.troubles) or any(outcome.status == "failed" for outcome in outcomes)))


denoise.params += SHARED


def _run(
    journal: Journal,
    tasks: list[Task],
    settings: Settings,
    workers: int,
    observer: Observer | None,
    cluster: Cluster | None,
) -> None:
    admitted = journal.admit()
    with progress_bar("Denoising") as progress:
        runner = Runner(workers, progress)
        if settings.joint and len(tasks) > 1:
            finished = run_jointly(tasks, admitted, settings, runner, observer)
        elif cluster:
            finished = run_on_cluster(admitted, settings, runner, observer, cluster)
        else:
            finished = run_here(admitted, settings, runner, observer)
        with closing(finished):
            count = 0
            for lot in finished:
                journal.settle(lot)
                count += len(lot)
                runner.report(count / max(len(admitted), 1))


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
