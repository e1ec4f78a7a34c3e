"""From the files, folders and patterns that the user named to pairs of input and output."""

import glob
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile
from pathlib import Path

from suredenoise.io import EXTENSIONS, is_series, split_extension

STREAM = Path("-")
"""Standard input or output."""

_MARK = ".denoised"
_ZARR_METADATA = ("zarr.json", ".zarray", ".zgroup")
# Documents and code can hold runs of numbers that would pass for a table.
_NEVER_DATA = {
    ".json",
    ".md",
    ".rst",
    ".html",
    ".xml",
    ".yaml",
    ".yml",
    ".toml",
    ".py",
    ".m",
    ".ipynb",
    ".svg",
}


@dataclass(frozen=True)
class Task:
    source: Path
    target: Path
    optional: bool = False
    """Whether the file only turned up in a folder, and may be something other than data."""
    problem: str | None = None
    """Why the task cannot be run."""
    draft: Path | None = None
    """Where the output is written, before it is moved to `target`. `None` for standard output."""
    replaces: bool = False
    """Whether it may take the place of a file that is there."""


@dataclass(frozen=True)
class _Found:
    path: Path
    root: Path
    """The folder whose tree is mirrored."""
    named: bool = False
    problem: str | None = None


def find_tasks(inputs: list[str], output: str | None, reserved: list[Path]) -> list[Task]:
    """One task for each input, in order. No two share an output, and no output or `reserved` path is read."""
    if inputs == [str(STREAM)]:
        return [Task(STREAM, Path(output or STREAM))]
    found = list({_key(entry.path): entry for text in inputs for entry in _expand(text)}.values())
    if output is not None and len(inputs) == 1 and found[0].named and _names_a_file(output, found[0].path):
        return _without_clashes([Task(found[0].path, Path(output))], reserved)
    if output == str(STREAM) or (output and Path(output).is_file()) or _has_known_extension(output):
        raise ValueError(
            f"-o must be a folder when the input is a folder, a pattern or several files, not {output}"
        )

    root = os.path.commonpath([_key(root) for root in {entry.root for entry in found}])
    folder = None if output is None else _key(Path(output))

    def target(path: Path) -> Path:
        if output is None:
            # The folder of a series is often named by a number with dots in it.
            stem, extension = (path.name, "") if path.is_dir() and is_series(path) else split_extension(path)
            return path.parent / (stem + _MARK + extension)
        return Path(output, os.path.relpath(path, root))

    taken = {_key(path) for path in reserved}
    written = {_key(target(entry.path)) for entry in found} if output is None else set()
    # An output folder inside the inputs holds what an earlier run wrote.
    inside = (
        folder + os.sep
        if folder and folder != root and folder.startswith(root.rstrip(os.sep) + os.sep)
        else None
    )

    def is_output(entry: _Found) -> bool:
        key = _key(entry.path)
        marked = split_extension(entry.path)[0].endswith(_MARK) or entry.path.suffix == _MARK
        return (
            key in written
            or bool(inside and key.startswith(inside))
            or (not entry.named and (marked or key in taken))
        )

    kept = [entry for entry in found if not is_output(entry)]
    if not kept:
        raise ValueError("the inputs hold nothing but earlier outputs")
    tasks = [Task(e.path, target(e.path), not e.named and _may_be_other(e.path), e.problem) for e in kept]
    return _without_clashes(tasks, reserved)


def _key(path: Path) -> str:
    return os.path.normcase(os.path.abspath(path))  # noqa: PTH100


def _is_store(path: Path) -> bool:
    """Whether the name is that of a Zarr store, which is a folder that counts as one file."""
    return path.suffix.lower() == ".zarr"


def _is_folder(output: str) -> bool:
    return (output.endswith(("/", os.sep)) or Path(output).is_dir()) and not _is_store(Path(output))


def _has_known_extension(output: str | None) -> bool:
    if output is None or _is_folder(output):
        return False
    return split_extension(output)[1].lower() in EXTENSIONS


def _names_a_file(output: str, source: Path) -> bool:
    if is_series(source):
        return True
    if _is_folder(output):
        return False
    return output == str(STREAM) or bool(Path(output).suffix) or not source.suffix


def _may_be_other(path: Path) -> bool:
    extension = split_extension(path)[1].lower()
    return extension == ".txt" or extension not in EXTENSIONS


def _expand(text: str) -> list[_Found]:
    path = Path(text)
    if is_series(path):
        path = path.resolve() if path.name in ("", "..") else path
    elif path.is_dir() and not _is_store(path):
        return list(_walk(path, path)) or [_Found(path, path, problem="the folder holds no files")]
    if os.path.lexists(path) or not glob.has_magic(text):
        return [_Found(path, path.parent, named=True)]
    root = Path(*takewhile(lambda part: not glob.has_magic(part), path.parts))
    matches = map(Path, sorted(glob.glob(text, recursive=True)))  # noqa: PTH207
    found = [
        entry
        for match in matches
        for entry in (_walk(match, root) if match.is_dir() else [_Found(match, root)])
    ]
    return found or [_Found(path, root, problem="no file matches the pattern")]


def _walk(folder: Path, root: Path, above: tuple[str, ...] = ()) -> Iterator[_Found]:
    """The visible files under a folder. Links are followed, but not round a loop."""
    if _is_store(folder) or is_series(folder):
        yield _Found(folder, root)
        return
    if any((folder / name).is_file() for name in _ZARR_METADATA):
        problem = "a Zarr store's name must end in .zarr; to denoise a part of one, use --datasets"
        yield _Found(folder, root, problem=problem)
        return
    real = os.path.realpath(folder)
    try:
        entries = [] if real in above else sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield _Found(folder, root, problem=f"the folder cannot be listed: {error.strerror}")
        return
    for entry in entries:
        path = Path(entry.path)
        if entry.name.startswith((".", "~$")):
            continue
        if entry.is_dir():
            yield from _walk(path, root, (*above, real))
        elif (entry.is_file() or entry.is_symlink()) and path.suffix.lower() not in _NEVER_DATA:
            yield _Found(path, root)


def _without_clashes(tasks: list[Task], reserved: list[Path]) -> list[Task]:
    real_folder = cache(os.path.realpath)

    def real(path: Path) -> str:
        folder, name = os.path.split(path)
        is_plain = name not in ("", "..", ".") and not path.is_symlink()
        return os.path.join(real_folder(folder), name) if is_plain else os.path.realpath(path)  # noqa: PTH118

    owners: dict[str, Path | None] = {real(task.source): task.source for task in tasks}
    owners.update(dict.fromkeys(map(real, reserved)))
    checked = []
    for task in tasks:
        owner = owners.setdefault(real(task.target), task.source)
        clash = f"its output {task.target} is also " + (
            f"that of, or is, {owner}" if owner else "the report, plot or noise model"
        )
        checked.append(task if owner == task.source else replace(task, problem=clash))
    return checked
