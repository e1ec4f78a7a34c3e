"""The command and the library on a real scheduler, with two worker processes on loopback."""

import os
import socket
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import zarr
from distributed import Client, LocalCluster, WorkerPlugin
from numpy.testing import assert_array_equal

import suredenoise as sd
from suredenoise import io
from suredenoise.engine import cluster

pytestmark = pytest.mark.usefixtures("small_budgets", "small_blocks")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as local, Client(local, set_as_default=False) as client:
        yield client


@pytest.fixture
def image(tmp_path, noisy):
    zarr.create_array(tmp_path / "in.zarr", data=noisy(600, 700), chunks=(100, 130))
    return tmp_path / "in.zarr"


def test_a_dask_array(client, noisy):
    x = noisy(300, 400)
    expected = sd.analyze(x, levels=2)
    with client.as_current():
        result = sd.analyze(client.persist(da.from_array(x, (70, 130)) * 1), levels=2)
    assert result.risk == pytest.approx(expected.risk)
    assert_array_equal(client.compute(result.data).result(), expected.data)


def test_a_batch_with_a_bad_file(client, tmp_path, noisy, command, monkeypatch):
    monkeypatch.chdir(tmp_path)  # The workers stay where they were.
    Path("in").mkdir()
    for seed in range(3):
        np.save(f"in/{seed}.npy", noisy(50, 60, seed=seed))
    Path("in/bad.npy").write_bytes(b"damaged")
    np.save("dark.npy", noisy(50, 60, seed=9))
    options = ("--noise-from", "dark.npy", "--scheduler", client.scheduler.address)
    printed = command("in", "-o", "there", *options, status=1)
    assert printed == command("in", "-o", "here", *options[:2], "-j", 1, status=1)
    for seed in range(3):
        assert_array_equal(np.load(f"there/{seed}.npy"), np.load(f"here/{seed}.npy"))
    assert "3 skipped" in command("in", "-o", "there", "--skip-existing", *options, status=1)


@pytest.fixture
def small_budgets_on_workers(client):
    """Enough for a worker to hand a large file back. The tiles are cut by the command."""

    def set_budget(size):
        from suredenoise.engine import job

        before, job.WHOLE_BYTES = job.WHOLE_BYTES, size
        return before

    before = client.run(set_budget, 2**18)
    yield
    client.run(set_budget, max(before.values()))


@pytest.mark.usefixtures("small_budgets_on_workers")
def test_a_large_array_survives_the_death_of_a_worker(client, image, tmp_path, command):
    class Killer(WorkerPlugin):
        """Ends the first worker that starts a third tile, without any tidying up."""

        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing" and "store_portion" in str(key)
            if self.started == 3 and not (tmp_path / "killed").exists():
                (tmp_path / "killed").mkdir()
                os._exit(1)

    before = set(client.run(os.getpid).values())
    client.register_plugin(Killer(), name="killer")
    command(image, "-o", tmp_path / "there.zarr", "--levels", 2, "--scheduler", client.scheduler.address)
    client.unregister_worker_plugin("killer")
    client.wait_for_workers(2)
    assert (tmp_path / "killed").exists()
    assert set(client.run(os.getpid).values()) != before
    assert_array_equal(io.read(tmp_path / "there.zarr").data, sd.denoise(io.read(image).data, levels=2))
    assert not list(tmp_path.glob(".*"))


def test_a_scheduler_that_does_not_answer(image, command, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert "no Dask scheduler answers" in command(image, "--scheduler", address, status=1)
    assert "give the scheduler's address" in command(image, "--scheduler", "", status=1)


def test_a_file_that_appears_while_the_cluster_works_is_not_replaced(
    client, tmp_path, noisy, command, monkeypatch
):
    np.save(tmp_path / "a.npy", noisy(50, 60))
    send = cluster.Cluster.as_completed

    def send_as_a_file_appears(*arguments):
        (tmp_path / "b.npy").write_text("mine")
        return send(*arguments)

    monkeypatch.setattr(cluster.Cluster, "as_completed", send_as_a_file_appears)
    options = ("-o", tmp_path / "b.npy", "--scheduler", client.scheduler.address)
    assert "--overwrite" in command(tmp_path / "a.npy", *options, status=1)
    assert (tmp_path / "b.npy").read_text() == "mine"
