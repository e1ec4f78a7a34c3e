"""A file that stays on disk comes out as it does through memory."""

import json
import subprocess
import sys
from dataclasses import replace

import dask.array as da
import numpy as np
import pytest
import soundfile
import tifffile
from numpy.testing import assert_array_equal

import suredenoise as sd
from suredenoise import io
from suredenoise.batch import single
from suredenoise.engine import tasks

pytestmark = pytest.mark.usefixtures("small_budgets", "small_blocks")
LAZY = io.ReadOptions(lazy_above=0)


@pytest.fixture
def both_ways(command, monkeypatch, tmp_path):
    """The outputs of the command when it streams a file and when it loads it. Their reports must agree."""

    def run(source, *options, extension=None):
        assert isinstance(io.read(source, LAZY).data, io.LazyArray)
        outputs, reports = [], []
        for name, read in (("streamed", LAZY), ("loaded", io.ReadOptions())):
            monkeypatch.setattr(single, "streamed", lambda *_, read=read: read)
            outputs.append(tmp_path / (name + (extension or io.split_extension(source)[1])))
            command(source, "-o", outputs[-1], "--levels", 2, "--report", tmp_path / f"{name}.json", *options)
            reports.append(json.loads((tmp_path / f"{name}.json").read_text())[0])
        assert reports[0]["clipped"] == reports[1]["clipped"]
        assert reports[0]["arrays"][0]["risk"] == pytest.approx(reports[1]["arrays"][0]["risk"], rel=0.05)
        assert not list(tmp_path.glob(".*"))
        return outputs

    return run


def same_bytes(paths):
    return paths[0].read_bytes() == paths[1].read_bytes()


@pytest.mark.parametrize(("dtype", "order"), [("<f4", "C"), (">i2", "F"), ("c8", "C")])
def test_npy(tmp_path, noisy, both_ways, dtype, order):
    np.save(tmp_path / "in.npy", np.asarray(noisy(300, 400), dtype, order))
    assert same_bytes(both_ways(tmp_path / "in.npy"))


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((9, 90, 100), {"imagej": True, "metadata": {"axes": "ZYX", "spacing": 3}}),
        ((9, 90, 100), {"imagej": True, "truncate": True, "metadata": {"axes": "TYX"}}),
        ((3, 2, 150, 170), {"ome": True, "compression": "zlib", "predictor": True, "rowsperstrip": 7}),
        ((300, 400), {"tile": (64, 48), "compression": "lzw", "byteorder": ">"}),
        (
            (3, 200, 210),
            {"photometric": "rgb", "planarconfig": "separate", "compression": "zstd", "rowsperstrip": 9},
        ),
        ((200, 210, 4), {"photometric": "rgb", "extrasamples": ["unassalpha"], "tile": (32, 32)}),
        ((200, 210, 3), {"photometric": "rgb", "compression": "jpeg", "tile": (64, 64)}),
        ((300, 400), {"extratags": [(42113, "s", 0, "45", True)], "rowsperstrip": 16}),
    ],
)
def test_tiff(tmp_path, noisy, both_ways, shape, options):
    dtype = "uint8" if options.get("compression") == "jpeg" else "uint16"
    tifffile.imwrite(tmp_path / "in.tif", noisy(*shape, dtype=dtype), **options)
    assert same_bytes(both_ways(tmp_path / "in.tif"))


@pytest.mark.parametrize("options", [(), ("--dtype", "float32")])
def test_a_tiff_of_one_huge_strip_is_cut_into_several(tmp_path, noisy, both_ways, options):
    tifffile.imwrite(tmp_path / "in.tif", noisy(300, 400, dtype="uint16"), description="kept")
    streamed, loaded = both_ways(tmp_path / "in.tif", *options)
    assert_array_equal(tifffile.imread(streamed), tifffile.imread(loaded), strict=True)
    with tifffile.TiffFile(streamed) as file:
        assert (file.pages[0].description, file.pages[0].rowsperstrip) == ("kept", 50)


@pytest.mark.parametrize(
    ("channels", "options"),
    [
        (2, {"subtype": "PCM_16"}),
        (1, {"subtype": "PCM_24"}),
        (1, {"subtype": "PCM_U8"}),
        (3, {"subtype": "PCM_32", "format": "RF64"}),
        (2, {"subtype": "PCM_16", "endian": "BIG"}),
        (2, {"subtype": "ULAW"}),
    ],
)
def test_wav(tmp_path, noisy, both_ways, channels, options):
    with soundfile.SoundFile(tmp_path / "in.wav", "w", 8000, channels, **options) as file:
        file.title = "kept"
        file.write(noisy(70_000, channels) / 60)
    assert same_bytes(both_ways(tmp_path / "in.wav"))


def test_a_wav_of_floats(tmp_path, noisy, both_ways):
    soundfile.write(tmp_path / "in.wav", noisy(70_001) / 60, 8000, "FLOAT")
    assert_array_equal(*(soundfile.read(path)[0] for path in both_ways(tmp_path / "in.wav")))


@pytest.mark.parametrize("source", [".npy", ".zarr", ".h5"])
@pytest.mark.parametrize("target", [".npy", ".tif", ".ome.zarr", ".zarr", ".h5", ".png"])
def test_conversions_round_and_count_alike(tmp_path, noisy, both_ways, source, target):
    path = io.write(tmp_path / f"in{source}", io.Record(noisy(300, 400) * 5.5, "YX")).path
    outputs = both_ways(path, "--dtype", "uint8", extension=target)
    assert_array_equal(*(io.read(output).data for output in outputs), strict=True)
    assert json.loads((tmp_path / "streamed.json").read_text())[0]["clipped"] > 0


@pytest.mark.parametrize("option", ["--variance", "--noise-from"])
def test_a_large_companion_file(tmp_path, noisy, both_ways, option):
    np.save(tmp_path / "in.npy", noisy(300, 400))
    np.save(tmp_path / "other.npy", noisy(300, 400, seed=1) / 40)
    assert same_bytes(both_ways(tmp_path / "in.npy", option, tmp_path / "other.npy"))


def test_each_tile_is_denoised_once_and_can_be_drawn(tmp_path, noisy, command, monkeypatch):
    seen, denoise_block = [], tasks.denoise_block
    monkeypatch.setattr(tasks, "denoise_block", lambda *a: seen.append(str(a[-1])) or denoise_block(*a))
    np.save(tmp_path / "in.npy", noisy(300, 400))
    command(tmp_path / "in.npy", "--levels", 2, "--plot", tmp_path / "plot.png")
    assert 1 < len(seen) == len(set(seen))
    assert (tmp_path / "plot.png").stat().st_size


@pytest.mark.parametrize("extension", [".npy", ".zarr"])
@pytest.mark.parametrize("step", ["suredenoise.engine.tasks.denoise_block", "suredenoise.io.encoded.encode"])
def test_an_interrupted_run_leaves_nothing(tmp_path, noisy, command, monkeypatch, step, extension):
    module, _, name = step.rpartition(".")
    original, calls = getattr(sys.modules[module], name), []

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) > 2:
            raise KeyboardInterrupt
        return original(*arguments)

    source = tmp_path / "in.npy"
    np.save(source, noisy(300, 400))
    monkeypatch.setattr(step, interrupted)
    monkeypatch.setattr("suredenoise.io.volumes.zarr.writer._CHUNK_SAMPLES", 10_000)
    command(source, "-o", tmp_path / f"out{extension}", "--levels", 2, "-j", 1, status=130)
    assert list(tmp_path.iterdir()) == [source]


def test_a_periodic_mode_loads_a_file_that_fits_and_refuses_another(tmp_path, noisy, command, monkeypatch):
    np.save(tmp_path / "in.npy", noisy(300, 400))
    command(tmp_path / "in.npy", "--mode", "periodization")
    monkeypatch.setenv("SUREDENOISE_MEMORY_GB", "1e-4")
    assert "joins the ends" in command(
        tmp_path / "in.npy", "--mode", "periodization", "--overwrite", status=1
    )
    assert "written whole" in command(tmp_path / "in.npy", "-o", tmp_path / "out.fits", status=1)


def test_a_truncated_file_is_refused_before_the_work(tmp_path, noisy):
    np.save(path := tmp_path / "in.npy", noisy(300, 400))
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(io.FileError, match="truncated"):
        io.read(path, LAZY)


def test_the_library_reads_denoises_and_writes_lazily(tmp_path, noisy):
    x = noisy(300, 400, dtype="uint16")
    record = io.read(io.write(tmp_path / "in.tif", io.Record(x, "YX")).path, LAZY)
    denoised = sd.denoise(record.data, levels=2)
    assert isinstance(denoised, da.Array)
    io.write(tmp_path / "out.tif", record.with_data(denoised))
    assert_array_equal(tifffile.imread(tmp_path / "out.tif"), np.rint(sd.denoise(x, levels=2)))
    io.write(
        tmp_path / "out.wav", replace(record, data=denoised[:, :2], axes="NC", metadata={"samplerate": 8})
    )
    assert_array_equal(soundfile.read(tmp_path / "out.wav")[0], denoised[:, :2])


def test_streaming_loads_none_of_the_optional_libraries(tmp_path, noisy, monkeypatch):
    np.save(tmp_path / "in.npy", noisy(300, 400))
    monkeypatch.setenv("SUREDENOISE_MEMORY_GB", "1e-4")
    arguments = [sys.executable, "-X", "importtime", "-m", "suredenoise", "denoise", tmp_path / "in.npy"]
    imported = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    assert not {"dask", "distributed", "zarr", "h5py"} & set(imported.split())
