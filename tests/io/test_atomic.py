import os

import pytest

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
