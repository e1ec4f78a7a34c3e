"""Putting outputs in place exactly once, and remembering enough for a later run to finish this one.

Whoever denoises a file writes a *draft* in a hidden folder. Only the command's own process moves a draft into
place, so a worker can die, or be run twice, without touching an output or an input that it replaces.

The *journal* is a hidden file of JSON lines, which a run removes when it ends. Each line holds an output's
path and the stamp of a file there: either one that the run set out to replace, or one that it finished, with
its record. A line is written before the move that it is about, and counts only while its stamp matches.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from suredenoise.batch.discovery import STREAM, Task
from suredenoise.batch.outcome import Finished, Outcome, as_record, failure, unwritable
from suredenoise.batch.settings import Settings
from suredenoise.core.interrupts import interrupts_held
from suredenoise.io import FileError
from suredenoise.io.atomic import TEMPORARY_PREFIX, publish, sync
from suredenoise.io.encoded import in_threads

_SUFFIX = ".journal"
_MOST_SYNCED = 8
_ONCE = "An interrupted run had denoised this in place already, so it was not denoised again."


def _stamp(path: Path | str) -> list[int] | None:
    """What tells a file from its replacement, and survives a rename."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]


@dataclass(frozen=True)
class _Entry:
    journal: Path
    output: str
    record: dict[str, Any] | None
    """`None` for a file that was to be replaced."""


def _valid_entries(journal: Path) -> Iterable[_Entry]:
    with suppress(OSError), journal.open("rb") as lines:
        for line in lines:
            with suppress(ValueError, KeyError, TypeError):  # a kill can cut the last line short
                fields = json.loads(line)
                if _stamp(fields["output"]) == fields["stamp"]:
                    yield _Entry(journal, fields["output"], fields["record"])


def _claim(journal: BinaryIO) -> bool:
    """Lock a journal until it is closed, unless its run is still going. Windows guards open files itself."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # Some network disks have no locks.
            return not isinstance(error, BlockingIOError)
    return True


class Journal:
    """One run's dealings with its outputs. `outcomes` holds what has been settled, by input."""

    def __init__(self, tasks: list[Task], settings: Settings) -> None:
        self.outcomes: dict[str, Outcome] = {}
        self._tasks, self._settings = tasks, settings
        self._name = TEMPORARY_PREFIX + os.urandom(8).hex()
        self._folders = {folder: folder.resolve() for folder in {task.target.parent for task in self._tasks}}
        self._closed = {name for name, folder in self._folders.items() if not _is_open(folder)}
        self._stream: BinaryIO | None = None
        self._unwritten: list[dict[str, Any]] = []
        pattern = f"{TEMPORARY_PREFIX}*{_SUFFIX}"
        self._earlier = [path for folder in set(self._folders.values()) for path in folder.glob(pattern)]
        self._entries = [entry for journal in self._earlier for entry in _valid_entries(journal)]
        self._stale = {entry.output for entry in self._entries if entry.record is None}
        self._finished = {entry.output: entry.record for entry in self._entries if entry.record}

    def _key(self, task: Task) -> str:
        return os.path.join(self._folders[task.target.parent], task.target.name)  # noqa: PTH118

    @cached_property
    def _keys(self) -> set[str]:
        return set(map(self._key, self._tasks))

    @property
    def continues_a_run(self) -> bool:
        return any(entry.output in self._keys for entry in self._entries)

    def earlier_records(self) -> list[dict[str, Any]]:
        """The records of outputs that an interrupted run finished."""
        return [record for task in self._tasks if (record := self._finished.get(self._key(task)))]

    def admit(self) -> list[Task]:
        """The tasks that are to be run, with their drafts. The first call settles the others."""
        with interrupts_held():
            return self._admitted

    @cached_property
    def _admitted(self) -> list[Task]:
        verdicts = list(map(self._verdict, self._tasks))
        self.outcomes |= {verdict.input: verdict for verdict in verdicts if isinstance(verdict, Outcome)}
        admitted = [verdict for verdict in verdicts if isinstance(verdict, Task)]
        replaced = [task for task in admitted if task.replaces and os.path.lexists(task.target)]
        if replaced and len(self._tasks) > 1:
            self._unwritten = [self._line(task, task.target, None) for task in replaced]
            with suppress(OSError):  # Then no output can be moved there either, and each failure says why.
                os.fsync(self._flush(replaced[0]).fileno())
        return admitted

    def _verdict(self, task: Task) -> Task | Outcome:
        names, settings = (str(task.source), str(task.target)), self._settings
        if task.problem:
            return Outcome(*names, "failed", task.problem)
        if task.target == STREAM:
            return task
        replaces = settings.overwrite
        if os.path.lexists(task.target) and not _is_empty_folder(task.target):
            key = self._key(task)
            if settings.skip_existing and key not in self._stale:
                return Outcome(*names, "skipped")
            if not (settings.skip_existing or settings.overwrite):
                advice = "use --overwrite to replace it, or --skip-existing"
                return Outcome(*names, "failed", f"{task.target} exists; {advice}")
            if key in self._finished and task.source.resolve() == task.target.resolve():
                return Outcome(*names, "skipped", notes=(_ONCE,))
            replaces = True
        if task.target.parent in self._closed:  # Better now than after a long job.
            return Outcome(*names, "failed", f"cannot write {task.target}: its folder cannot be written to")
        draft = Path(self._folders[task.target.parent], self._name, task.target.name)
        return replace(task, draft=draft, replaces=replaces)

    def settle(self, finished: Finished) -> None:
        """Take outcomes, and move their drafts into place. Ctrl-C leaves all of them moved, or none."""
        drafted = [task for task, outcome in finished.items() if outcome.status == "done" and task.draft]
        # A disk takes many files at once in about the time of one.
        errors = in_threads(_sync, drafted, _MOST_SYNCED) if len(drafted) > 1 else list(map(_sync, drafted))
        with interrupts_held():
            self.outcomes |= {outcome.input: outcome for outcome in finished.values()}
            for task, unsynced in zip(drafted, errors, strict=True):
                if error := unsynced or self._publish(task, finished[task]):
                    self.outcomes[str(task.source)] = failure(task, error)

    def _publish(self, task: Task, outcome: Outcome) -> FileError | None:
        assert task.draft
        try:
            self._unwritten.append(self._line(task, task.draft, as_record(outcome, self._settings)))
            self._flush(task)
            publish(task.draft, task.target, task.replaces)
        except OSError as error:
            return unwritable(task, error)
        except FileError as error:
            return error
        return None

    def _line(self, task: Task, file: Path, record: dict[str, Any] | None) -> dict[str, Any]:
        return {"output": self._key(task), "stamp": _stamp(file), "record": record}

    def _flush(self, task: Task) -> BinaryIO:
        if self._stream is None:
            self._stream = (self._folders[task.target.parent] / (self._name + _SUFFIX)).open("xb")
            _claim(self._stream)
        self._stream.writelines(json.dumps(line).encode() + b"\n" for line in self._unwritten)
        self._stream.flush()
        self._unwritten.clear()
        return self._stream

    def close(self, *, is_complete: bool, is_reported: bool) -> None:
        """Remove the drafts, and the journals that hold nothing which a later run would need."""
        self._remove_drafts(self._name)
        if self._stream:
            with suppress(OSError):
                self._stream.close()
            own = Path(self._stream.name)
            owes_files = not is_complete and any(entry.record is None for entry in _valid_entries(own))
            if is_reported and not owes_files:
                own.unlink(missing_ok=True)
        if is_complete and is_reported:
            # A run with neither option only finds that the outputs exist, and settles nothing.
            settled = self._keys if self._settings.overwrite or self._settings.skip_existing else set()
            needed = {entry.journal for entry in self._entries if entry.output not in settled}
            for journal in set(self._earlier) - needed:
                with suppress(OSError):
                    self._clear_away(journal)

    def _clear_away(self, journal: Path) -> None:
        with journal.open("r+b") as stream:
            if not _claim(stream):
                return
        journal.unlink()
        self._remove_drafts(journal.stem)

    def _remove_drafts(self, name: str) -> None:
        for folder in self._folders.values():
            shutil.rmtree(folder / name, ignore_errors=True)


def _sync(task: Task) -> FileError | None:
    """Wait for a draft to reach the disk, or a power cut could leave half of it in an original's place."""
    assert task.draft
    try:
        sync(task.draft)
    except OSError as error:
        return unwritable(task, error)
    return None


def _is_open(folder: Path) -> bool:
    """Whether files can be made in a folder, which may have to be made first."""
    nearest = next(filter(os.path.lexists, (folder, *folder.parents)), folder)
    return os.path.isdir(nearest) and os.access(nearest, os.W_OK)  # noqa: PTH112


def _is_empty_folder(path: Path) -> bool:
    """A place made ready for an output that is a folder."""
    return not path.suffix and path.is_dir() and not any(path.iterdir())
