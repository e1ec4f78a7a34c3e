"""Deaths, interruptions and full disks lose nothing, and every file is denoised exactly once."""

import errno
import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import pytest
from samples import noisy, photo, save_photo

from suredenoise.batch import parallel, single
from suredenoise.batch.journal import Journal

COMMAND = [sys.executable, "-m", "suredenoise", "denoise"]
COUNT = 12
forks = pytest.mark.skipif(
    multiprocessing.get_all_start_methods()[0] != "fork", reason="the patch must reach the workers"
)
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and process groups")


def contents(folder):
    """Hidden leftovers show up too."""
    return {path.name: path.is_file() and path.read_bytes() for path in Path(folder).iterdir()}


def statuses(report="r.json"):
    return [record["status"] for record in json.loads(Path(report).read_text())]


@pytest.fixture
def once(run):
    """Fills the folder `in`, and gives what one pass makes of it. With this sigma, a second would show."""
    for index in range(COUNT):
        save_photo(f"in/{index}.png", index, side=32)
    run("denoise in -o once --sigma 20 -j 1")
    return contents("once")


@pytest.fixture
def interrupt_after(monkeypatch):
    """Presses Ctrl-C, once, as soon as the given number of outputs are in place."""

    def arm(count):
        settle, settled = Journal.settle, []

        def interrupting(journal, lot):
            for task, outcome in lot.items():
                if len(settled) == count:
                    monkeypatch.setattr(Journal, "settle", settle)
                    raise KeyboardInterrupt
                settled.append(settle(journal, {task: outcome}))

        monkeypatch.setattr(Journal, "settle", interrupting)

    return arm


@forks
def test_a_file_that_kills_its_process_fails_alone(run, once, monkeypatch):
    read = single.read_input
    monkeypatch.setattr(
        single, "read_input", lambda path, *rest: os._exit(9) if path.name == "5.png" else read(path, *rest)
    )
    assert "5.png: its process died" in run("denoise in -o out --sigma 20 -j 2", status=1).stderr
    del once["5.png"]
    assert contents("out") == once


@forks
def test_a_worker_that_dies_after_writing_costs_no_original(run, once, monkeypatch):
    write = single.io.write

    def write_and_die(path, *arguments, **options):
        written = write(path, *arguments, **options)
        if path.name == "5.png" and not Path("died").exists():
            Path("died").touch()
            os._exit(9)
        return written

    monkeypatch.setattr(single.io, "write", write_and_die)
    run("denoise in -o in --overwrite --sigma 20 -j 2 --report r.json")
    assert Path("died").exists()
    assert contents("in") == once
    assert all(record["arrays"] for record in json.loads(Path("r.json").read_text()))


@pytest.mark.parametrize("again", ["--skip-existing", "--overwrite --skip-existing", "--overwrite"])
@pytest.mark.parametrize("output", ["in", "out"])
@pytest.mark.parametrize("finished", [0, 5])
def test_an_interrupted_overwrite_can_be_finished(run, once, interrupt_after, again, output, finished):
    shutil.copytree("in", "out")
    line = f"denoise in -o {output} --sigma 20 -j 1 --report r.json"
    interrupt_after(finished)
    assert "--skip-existing" in run(f"{line} --overwrite", status=130).stderr
    assert statuses() == ["done"] * finished
    interrupt_after(2)
    run(f"{line} {again}", status=130)
    run(f"{line} {again}")
    assert contents(output) == once
    assert statuses() == ["done"] * COUNT


def test_an_interrupt_before_the_first_file_can_be_finished_too(run, once, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("suredenoise.cli.denoise.connect", lambda _: signal.raise_signal(signal.SIGINT))
        run("denoise in -o in --sigma 20 --overwrite --scheduler unused", status=130)
    run("denoise in -o in --sigma 20 -j 1 --skip-existing")
    assert contents("in") == once


def test_finishing_replaces_only_the_files_that_the_run_was_to_replace(run, once, interrupt_after):
    shutil.copytree("in", "out")
    interrupt_after(0)
    run("denoise in -o out --sigma 20 -j 1 --overwrite", status=130)
    Path("out/7.png").write_text("put here since")
    run("denoise in -o out", status=1)
    run("denoise in -o out --sigma 20 -j 1 --skip-existing")
    assert contents("out") == once | {"7.png": b"put here since"}


def test_a_file_that_appears_meanwhile_is_not_replaced(run, once, monkeypatch):
    read = single.read_input

    def read_as_a_file_appears(path, *rest):
        Path("out").mkdir(exist_ok=True)
        Path("out/9.png").write_text("mine")
        return read(path, *rest)

    monkeypatch.setattr(single, "read_input", read_as_a_file_appears)
    assert "--overwrite" in run("denoise in -o out --sigma 20 -j 1", status=1).stderr
    assert contents("out") == once | {"9.png": b"mine"}


@posix
@pytest.mark.parametrize(("sent", "status"), [("SIGINT", 130), ("SIGTERM", 130), ("SIGKILL", -9)])
def test_a_signal_leaves_whole_files_and_every_record(run, sent, status):
    save_photo("in/0.png", side=256)
    for index in range(1, 120):
        Path(f"in/{index}.png").hardlink_to("in/0.png")
    command = [*COMMAND, "in", "-o", "out", "-j", "2", "--report", "r.json"]
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
    )
    while not list(Path("out").glob("[0-9]*")) and process.poll() is None:
        time.sleep(0.005)
    # A terminal's Ctrl-C reaches the workers too; a kill reaches the parent alone.
    (os.killpg if sent == "SIGINT" else os.kill)(process.pid, getattr(signal, sent))
    errors = process.communicate(timeout=60)[1]  # the pipes close when the last worker has gone
    assert process.returncode == status
    assert b"Traceback" not in errors
    assert "skipped" in run("denoise in -o out --skip-existing --report r.json").stdout
    assert contents("out").keys() == contents("in").keys()
    assert len(set(contents("out").values())) == 1
    assert statuses() == ["done"] * 120


@posix
@pytest.mark.parametrize("sent", ["SIGINT", "SIGTERM"])
def test_a_signal_inside_an_hdf5_write_ends_the_run_in_order(run, sent):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("image", data=noisy(photo(), 10), chunks=(16, 16))
    script = f"""
import signal, suredenoise.cli
from suredenoise.io.volumes.hdf5 import _Disk
write = _Disk.write
_Disk.write = lambda *arguments: signal.raise_signal(signal.{sent}) or write(*arguments)
suredenoise.cli.main()
"""
    command = [sys.executable, "-c", script, "denoise", "a.h5", "--report", "r.json"]
    assert subprocess.run(command, capture_output=True).returncode == 130
    assert sorted(contents(".")) == ["a.h5", "r.json"]


@posix
@pytest.mark.parametrize(("redirection", "status"), [(">/dev/full", 1), (">&-", 0), (">&- 2>&-", 0), ("", 0)])
def test_the_report_outlives_standard_output(once, redirection, status):
    if "/dev" in redirection and not Path("/dev/full").exists():
        pytest.skip("needs a device that is always full")
    reader, writer = os.pipe()
    os.close(reader)
    command = ["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND, "in", "-o", "out", "--report", "r.json"]
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ended.returncode, b"Traceback" in ended.stderr) == (status, False)
    assert statuses() == ["done"] * COUNT


def test_a_disk_that_fills_as_a_draft_is_synced_costs_no_original(run, once, monkeypatch):
    original = Path("in/5.png").read_bytes()

    def sync(path):
        if path.name == "5.png":
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("suredenoise.batch.journal.sync", sync)
    assert "no space left" in run("denoise in -o in --overwrite --sigma 20 -j 1", status=1).stderr
    assert contents("in") == once | {"5.png": original}


def test_a_report_that_cannot_be_written_can_be_had_later(run, once):
    Path("blocked").touch()
    assert "cannot write the report" in run("denoise in -o out -j 1 --report blocked/r.json", status=1).stderr
    run("denoise in -o out --skip-existing --report r.json")
    assert statuses() == ["done"] * COUNT
    assert contents("out").keys() == once.keys()


def test_windows_gets_no_more_processes_than_it_can_wait_for(run, monkeypatch):
    for index in range(70):
        np.save(f"{index}.npy", noisy(np.zeros(16), 1, seed=index))
    asked = []

    def pool(workers, **options):
        asked.append(workers)
        return ProcessPoolExecutor(1, **options)

    monkeypatch.setattr(parallel, "ProcessPoolExecutor", pool)
    monkeypatch.setattr(parallel, "sys", type("Windows", (), {"platform": "win32"}))
    run("denoise . -o out -j 64")
    assert asked == [61]
