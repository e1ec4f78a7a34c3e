"""MRC, MAT and EDF, each read back with its own library, and the vendors' formats."""

import datetime
from io import StringIO

import edfio
import h5py
import mrcfile
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import loadmat, savemat, whosmat
from scipy.io.matlab import varmats_from_mat

from suredenoise import io

WAVE = 50 * np.sin(np.arange(1000) / 30)


@pytest.mark.parametrize("lazy_above", [0, np.inf])
@pytest.mark.parametrize(("stored", "dtype"), [("<f4", None), (">i2", None), ("i1", "float32")])
def test_mrc_keeps_its_header_with_new_statistics(tmp_path, rng, stored, dtype, lazy_above):
    values = rng.integers(0, 99, (9, 10, 11)).astype(stored)
    with mrcfile.new(tmp_path / "a.mrc", values) as file:
        file.voxel_size, file.header.origin, file.header.exttyp = 1.5, (1, 2, 3), b"SERI"
        file.set_extended_header(np.arange(40, dtype="u1"))
    record = io.read(tmp_path / "a.mrc", io.ReadOptions(lazy_above=lazy_above))
    doubled = (
        record.data.map(lambda block: block * 2.0, np.dtype(float)) if lazy_above == 0 else record.data * 2.0
    )
    written = io.write(tmp_path / "b.mrc", record.with_data(doubled), dtype=dtype, history="suredenoise " * 9)
    assert mrcfile.validate(written.path, StringIO())
    with mrcfile.open(tmp_path / "a.mrc") as old, mrcfile.open(written.path) as new:
        assert_array_equal(new.data, values * 2.0)
        assert (new.data.dtype, new.header.dmax) == (dtype or stored, 196)
        assert new.get_labels() == [*old.get_labels(), ("suredenoise " * 9)[:80]]
        assert new.extended_header.tobytes() == old.extended_header.tobytes()
        changed = {name for name in old.header.dtype.names if np.any(old.header[name] != new.header[name])}
        assert changed - {"mode"} == {"dmax", "dmean", "rms", "nlabl", "label"}


@pytest.mark.parametrize(
    ("name", "group", "axes"),
    [("a.mrc", 1, "ZYX"), ("a.mrc", 0, "IYX"), ("a.mrcs", 1, "IYX"), ("a.map", 0, "ZYX")],
)
def test_a_stack_of_particles_is_no_volume(tmp_path, name, group, axes):
    with mrcfile.new(tmp_path / name, np.ones((9, 10, 11), "f4")) as file:
        file.header.ispg = group
    assert io.read(tmp_path / name).axes == axes


def test_mrc_bytes_that_are_unsigned(tmp_path, rewrite):
    with mrcfile.new(tmp_path / "a.mrc", np.uint8([[120, 130]]).view("i1")) as file:
        file.header.dmin, file.header.dmax = 120, 130
    assert io.read(rewrite(tmp_path / "a.mrc", 10)).data.tolist() == [[130, 140]]


@pytest.mark.parametrize(
    ("axes", "shape"), [("YX", (5, 6)), ("TYX", (4, 5, 6)), ("ZYX", (4, 5, 6)), ("TZYX", (2, 4, 5, 6))]
)
def test_a_new_mrc_file_is_valid(tmp_path, rng, axes, shape):
    path = io.write(tmp_path / "a.mrc", io.Record(rng.normal(size=shape).astype("f4"), axes)).path
    assert mrcfile.validate(path, StringIO())
    assert io.read(path).axes == axes.replace("T", "I")


@pytest.mark.parametrize("compressed", [False, True])
def test_mat_changes_only_measurements(tmp_path, rng, rewrite, compressed):
    y, z = rng.normal(WAVE), (rng.normal(WAVE) + 1j * WAVE).astype("c8")
    trials = np.empty((1, 2), object)
    trials[0] = ["rest", rng.normal(WAVE).astype("i2")[:, None]]
    run = {
        "trials": trials,
        "z": z,
        "ok": np.array([True, False]),
        "who": "Zoë",
        "links": sparse.eye(3).tocsc(),
    }
    savemat(
        tmp_path / "a.mat",
        {"t": np.arange(1000.0), "y": y, "note": "text", "run": run},
        do_compression=compressed,
    )
    parts = io.read(tmp_path / "a.mat").parts
    assert [(part.name, part.axes) for part in parts] == [
        ("y", "IN"),
        ("run.trials{2}", "NI"),
        ("run.z", "IN"),
    ]
    output = rewrite(tmp_path / "a.mat", 2)
    assert whosmat(output) == whosmat(tmp_path / "a.mat")
    new = loadmat(output, simplify_cells=True)
    assert_array_equal(new["y"], y + 2)
    assert_array_equal(new["run"]["z"], z + 2, strict=True)
    assert_array_equal(new["run"]["trials"][1], trials[0, 1][:, 0] + 2, strict=True)
    assert (new["run"]["trials"][0], new["run"]["who"], new["run"]["links"].nnz) == ("rest", "Zoë", 3)
    with output.open("rb") as after, (tmp_path / "a.mat").open("rb") as before:
        pairs = zip(varmats_from_mat(after), varmats_from_mat(before), strict=True)
        assert [name for (name, a), (_, b) in pairs if a.getvalue() == b.getvalue()] == ["t", "note"]


def test_mat_finds_its_objects_again(tmp_path, rng, rewrite):
    """MATLAB keeps strings and dates in a last variable, whose position is in the header."""
    savemat(tmp_path / "a.mat", {"y": rng.normal(WAVE).astype("i2"), "store": np.uint8([[1, 2]])})
    with (tmp_path / "a.mat").open("r+b") as stream:
        store = varmats_from_mat(stream)[-1][1].getvalue()[128:]
        position = stream.seek(0, 2) - len(store)
        stream.seek(116)
        stream.write(np.uint64(position).tobytes())
    content = rewrite(tmp_path / "a.mat", dtype="float64").read_bytes()
    assert content[np.frombuffer(content, np.uint64, 1, 116)[0] :] == store


def test_spectra_in_a_matrix_are_not_smoothed_across(tmp_path, rng):
    spectra = rng.normal(rng.uniform(1, 2, (40, 1)) * WAVE + 9 * WAVE[::-1])
    for values, axes in (
        (spectra, "IN"),
        (spectra.T, "NI"),
        (rng.normal(np.outer(WAVE[:99], WAVE[:99])), "YX"),
    ):
        savemat(tmp_path / "a.mat", {"X": values})
        assert io.read(tmp_path / "a.mat").axes == axes


@pytest.mark.parametrize("dtype", [None, "complex128"])
def test_mat_73(tmp_path, rng, rewrite, dtype):
    y, z = rng.normal([WAVE, WAVE]), rng.normal([WAVE]) + 1j * WAVE
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file.update(
            {"run/y": y, "#refs#/a": z.view([("real", "f8"), ("imag", "f8")]), "text": y.astype("u2")}
        )
        file["cells"] = np.array([[file["#refs#/a"].ref]], h5py.ref_dtype)
        kinds = {"run": "struct", "run/y": "double", "#refs#/a": "double", "text": "char", "cells": "cell"}
        for name, kind in kinds.items():
            file[name].attrs["MATLAB_class"] = np.bytes_(kind)
    head = b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM"
    with (tmp_path / "a.mat").open("r+b") as stream:
        stream.write(head)
    record = io.read(tmp_path / "a.mat")
    assert [(part.name, part.data.shape) for part in record.parts] == [
        ("cells{1}", (1000, 1)),
        ("run.y", (1000, 2)),
    ]
    if dtype:
        with pytest.raises(io.FileError, match=r"run\.y cannot become complex128"):
            rewrite(tmp_path / "a.mat", dtype=dtype)
        return
    output = rewrite(tmp_path / "a.mat", 1)
    assert output.read_bytes().startswith(head)
    with h5py.File(output) as file:
        assert_array_equal(file["run/y"], y + 1)
        assert_array_equal(file[file["cells"][0, 0]][()].view("c16"), z + 1)
        assert_array_equal(file["text"], y.astype("u2"))


def recording(path, rng):
    kind, signal = (edfio.Bdf, edfio.BdfSignal) if path.suffix == ".bdf" else (edfio.Edf, edfio.EdfSignal)
    signals = [
        signal(rng.normal(WAVE), 100, label="Fz", physical_dimension="uV", physical_range=(-200, 200)),
        signal(rng.normal(WAVE[:100]), 10, label="Breath", physical_range=(-100, 300)),
        signal(rng.normal(WAVE), 100, label="Cz", physical_range=(-70, 70), digital_range=(-2048, 2047)),
        signal(np.arange(1000.0) // 150, 100, label="Stage"),
    ]
    notes = [edfio.EdfAnnotation(1.5, 2, "Blink é")]
    kind(signals, patient=edfio.Patient(code="X1"), starttime=datetime.time(1, 2), annotations=notes).write(
        path
    )
    return path


@pytest.mark.parametrize(("extension", "read"), [(".edf", edfio.read_edf), (".bdf", edfio.read_bdf)])
def test_edf_keeps_annotations_rates_and_ranges(tmp_path, rng, rewrite, extension, read):
    path = recording(tmp_path / f"a{extension}", rng)
    record, old = io.read(path), read(path)
    assert [(part.labels, part.rate) for part in record.parts] == [(("Fz", "Cz"), 100), (("Breath",), 10)]
    assert (record.left, record.x_axis()[0][100]) == (("Stage",), 1)
    assert_allclose(record.data[:, 1], old.get_signal("Cz").data, atol=1e-9)
    assert rewrite(path).read_bytes() == path.read_bytes()
    output = rewrite(path, 30)
    new, head = read(output), old.bytes_in_header_record
    assert (output.read_bytes()[:head], new.annotations) == (path.read_bytes()[:head], old.annotations)
    for before, after in zip(old.signals, new.signals, strict=True):
        expected = np.minimum(before.data + 30 * (before.label != "Stage"), before.physical_max)
        assert_allclose(after.data, expected, atol=0.02)
    assert io.read(path, io.ReadOptions(datasets=("cz",))).labels == ("Cz",)


def test_edf_is_not_smoothed_across_a_pause(tmp_path, rng):
    content = recording(tmp_path / "a.edf", rng).read_bytes().replace(b"EDF+C", b"EDF+D")
    (tmp_path / "a.edf").write_bytes(content.replace(b"+9\x14\x14\0", b"+90\x14\x14"))
    assert [part.breaks for part in io.read(tmp_path / "a.edf").parts] == [(900,), (90,)]


def test_bad_edf_files_are_refused(tmp_path, rng, monkeypatch):
    path = recording(tmp_path / "a.edf", rng)
    with pytest.raises(io.FileError, match="neither converts"):
        io.write(tmp_path / "b.bdf", io.read(path))
    whole = path.read_bytes()
    for content, message in (
        (whole[:-9], "truncated"),
        (whole[:300], "truncated"),
        (b"{\nDim_1 = 9 ;", "fabio"),
    ):
        path.write_bytes(content)
        with pytest.raises(io.FileError, match=message):
            io.read(path)
    monkeypatch.setenv("SUREDENOISE_MEMORY_GB", "1e-8")
    with pytest.raises(io.TooLarge):
        io.read(path)


@pytest.mark.parametrize(
    ("name", "library"),
    [("a.nd2", "nd2"), ("a.CZI", "pylibCZIrw"), ("a.wdf", "renishawWiRE"), ("a.nef", "rawpy")],
)
def test_a_vendor_format_names_its_library(tmp_path, name, library):
    (tmp_path / name).write_bytes(bytes(range(256)))
    with pytest.raises(io.Unsupported, match=f"package {library},"):
        io.read(tmp_path / name)


def test_text_under_a_vendors_extension_is_a_table(tmp_path, rng):
    np.savetxt(tmp_path / "a.spc", np.c_[np.arange(1000), rng.normal(WAVE)])
    assert io.read(tmp_path / "a.spc").format == "text"
