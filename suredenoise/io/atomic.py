"""Outputs that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from suredenoise.io.formats import format_of, split_extension
from suredenoise.io.record import FileError

TEMPORARY_PREFIX = ".suredenoise-"
"""How the name of an unfinished output begins. Only a killed process leaves one behind."""


class OutputExists(FileError):
    """The output is already there, and may not be replaced."""

    def __init__(self, message: str = "the output exists; use --overwrite to replace it") -> None:
        super().__init__(message)


@contextmanager
def atomic(path: Path, *, overwrite: bool = False, synced: bool = True) -> Iterator[Path]:
    """Give a hidden sibling of `path`, with the same extension, at which to create a file or a directory.

    It becomes `path` when the block ends, and is removed if the block fails. Missing parents are created.
    """
    if not overwrite and os.path.lexists(path) and not _is_empty_folder(path):
        raise OutputExists
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
    temporary = _hidden_sibling(path)
    try:
        yield temporary
        if synced:
            sync(temporary)
        publish(temporary, path, overwrite)
    finally:
        _remove(temporary)


def sync(path: Path) -> None:
    """Wait until a file is on the disk. Network disks report that they are full only then."""
    if path.is_file():
        with path.open("r+b") as stream:
            os.fsync(stream.fileno())


def publish(finished: Path, path: Path, overwrite: bool) -> None:
    """Move a finished file or directory to `path`, on the same disk. A file may keep its old name too."""
    if finished.is_dir():
        _publish_directory(finished, path, overwrite)
    else:
        _publish_file(finished, path, overwrite)


def _hidden_sibling(path: Path) -> Path:
    return path.with_name(TEMPORARY_PREFIX + os.urandom(8).hex() + split_extension(path)[1])


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink() and not any(path.iterdir())


def _publish_file(temporary: Path, path: Path, overwrite: bool) -> None:
    if overwrite:
        if path.is_file():
            shutil.copymode(path, temporary)
        temporary.replace(path)
        return
    try:
        os.link(temporary, path)  # Unlike a rename, this fails if another process got there first.
    except OSError:  # The name is taken, or the disk has no hard links, as on a memory card.
        _rename_to_free_name(temporary, path)


def _publish_directory(temporary: Path, path: Path, overwrite: bool) -> None:
    if _is_empty_folder(path):
        path.rmdir()
    if not (overwrite and os.path.lexists(path)):
        _rename_to_free_name(temporary, path)
        return
    if path.is_dir() and format_of(path).name != "zarr":  # Any other folder may hold the user's own files.
        strangers = sorted(entry.name for entry in path.iterdir() if not (temporary / entry.name).exists())
        if strangers:
            raise FileError(f"{path} also holds {strangers[0]}, which would be lost; choose a new folder")
    old = path.rename(_hidden_sibling(path))  # A rename cannot replace a directory that has content.
    try:
        temporary.rename(path)
    except BaseException:
        old.rename(path)
        raise
    _remove(old)


def _rename_to_free_name(temporary: Path, path: Path) -> None:
    if os.path.lexists(path):
        raise OutputExists
    temporary.rename(path)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)  # A cluster's workers may still be writing to it.
    else:
        path.unlink(missing_ok=True)
