"""Running a lot of small files in one go."""

from suredenoise.batch.discovery import Task
from suredenoise.batch.outcome import Outcome
from suredenoise.batch.settings import Settings
from suredenoise.batch.single import run_task


def run_together(tasks: list[Task], settings: Settings) -> list[Outcome]:
    return [run_task(task, settings) for task in tasks]
