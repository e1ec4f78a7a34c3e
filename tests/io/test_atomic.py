import os

import numpy as np
import pytest

from suredenoise import io
from suredenoise.io import OutputExists
from suredenoise.io.atomic import atomic


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "a.nii.gz"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(path, overwrite=True) as temporary:
        assert temporary.name.startswith(".")
        assert temporary.name.endswith(".nii.gz")
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    path = tmp_path / "a"
    with pytest.raises(OutputExists), atomic(path) as temporary:
        temporary.write_text("ours")
        path.write_text("theirs")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "theirs")


def test_a_disk_without_hard_links(tmp_path, monkeypatch):
    def refuse(*paths):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    with atomic(tmp_path / "new" / "a") as temporary:
        temporary.write_text("ours")
    assert (tmp_path / "new" / "a").read_text() == "ours"


def test_a_directory_is_replaced_whole(tmp_path):
    path = tmp_path / "a.zarr"
    for name in ("old", "new"):
        with atomic(path, overwrite=True) as temporary:
            temporary.mkdir()
            (temporary / name).touch()
    assert sorted(tmp_path.rglob("*")) == [path, path / "new"]
    with pytest.raises(OutputExists):
        atomic(path).__enter__()


@pytest.mark.parametrize("sync", [True, False])
def test_a_write_waits_for_the_disk_unless_told_not_to(tmp_path, monkeypatch, sync):
    calls = []
    monkeypatch.setattr("os.fsync", calls.append)
    io.write(tmp_path / "a.npy", io.Record(np.ones(9), "N"), sync=sync)
    assert len(calls) == sync
