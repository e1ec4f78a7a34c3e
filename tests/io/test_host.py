"""Reading and writing leave the host program's warnings and loggers as they were."""

import logging
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest
from PIL import Image

from suredenoise import io
from suredenoise.io.quiet import quiet


def test_only_the_quiet_thread_is_quiet(caplog):
    def remark(text):
        warnings.warn(text, stacklevel=1)
        logging.getLogger("library").warning(text)

    with pytest.warns(UserWarning) as caught, ThreadPoolExecutor(1) as pool:
        with quiet("library"):
            remark("ours")
            pool.submit(remark, "the host's").result()
        remark("later")
    assert [str(warning.message) for warning in caught] == caplog.messages == ["the host's", "later"]


def test_threads_that_overlap_leave_no_filter():
    before, together = list(warnings.filters), Barrier(4)

    def overlap(_):
        with quiet("library"):
            together.wait()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(overlap, range(40)))
    assert (warnings.filters, logging.getLogger("library").filters) == (before, [])


def test_no_logger_is_changed(tmp_path):
    code = """
import logging, sys, imagecodecs, nibabel, numpy, tifffile
loggers = [logging.getLogger(name) for name in ("nibabel.global", "tifffile", "imagecodecs", "PIL", None)]
state = lambda: [(each.level, each.handlers[:], each.filters[:]) for each in loggers]
before = state()
from suredenoise import io
for extension in (".nii", ".tif", ".jpg"):
    io.read(io.write(sys.argv[1] + extension, io.Record(numpy.ones((9, 9), "u1"), "YX")).path)
assert state() == before
"""
    subprocess.run([sys.executable, "-c", code, tmp_path / "a"], check=True)


def test_a_photo_past_pillows_limit_is_read(tmp_path, monkeypatch):
    path = io.write(tmp_path / "a.jpg", io.Record(np.ones((40, 40), "u1"), "YX")).path
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert (io.read(path).data.shape, Image.MAX_IMAGE_PIXELS) == ((40, 40), 10)
