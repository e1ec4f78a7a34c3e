"""The command on one file."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from samples import colour_photo, gain, load_photo, noisy, photo, save_photo, signal

import suredenoise as sd
from suredenoise.batch.settings import Settings


def save_table(path, header, *columns):
    np.savetxt(path, np.transpose(columns), "%.6f", ",", header=header, comments="")


def load_table(path):
    return np.loadtxt(path, delimiter=",", skiprows=1).T


@pytest.mark.parametrize("method", sd.METHODS)
def test_an_image_gets_the_librarys_values_rounded(run, method):
    values = save_photo("a.png")
    output = run(f"denoise a.png --method {method}").stdout
    np.testing.assert_array_equal(
        load_photo("a.denoised.png"), sd.denoise(values, method).round().clip(0, 255)
    )
    assert all(word in output for word in ("a.denoised.png", "noise", "removed", "95%"))


def test_the_best_method_is_named(run):
    expected = sd.analyze(save_photo("a.png"), "best")
    save_photo("b.png")
    assert f"({expected.method}" in run("denoise a.png --method best").stdout
    np.testing.assert_array_equal(load_photo("a.denoised.png"), expected.data.round().clip(0, 255))
    assert f"{expected.method} in 2" in run("denoise a.png b.png -o out --method best -j 1").stdout


def test_the_help_lists_every_method(run):
    output = run("denoise --help").stdout
    assert all(f"{name} " in output for name in sd.METHODS)


def test_plot_report_and_conversion(run):
    values = save_photo("a.png")
    run("denoise a.png -o b.tif --dtype float32 --sigma 20 --shifts all --plot p.png --report r.json")
    expected = sd.analyze(values, sigma=20, shifts="all")
    np.testing.assert_array_equal(tifffile.imread("b.tif"), expected.data)
    assert load_photo("p.png").std() > 10
    (record,) = json.loads(Path("r.json").read_text())
    assert (record["version"], record["status"], record["settings"]["shifts"]) == (1, "done", "all")
    assert record["arrays"][0]["risk"] == expected.risk


def test_the_hybrid_and_the_channel_axis(run):
    values = noisy(np.moveaxis(colour_photo(), 2, 0), 15)
    np.save("a.npy", values)
    run("denoise a.npy --hybrid --channel-axis 0")
    expected = sd.denoise(values, sd.SureShrink(hybrid=True), channel_axis=0)
    np.testing.assert_array_equal(np.load("a.denoised.npy"), expected)
    tifffile.imwrite("a.tif", values.astype("f4"), imagej=True, metadata={"axes": "CYX"})
    run("denoise a.tif --hybrid --channel-axis C")
    np.testing.assert_allclose(tifffile.imread("a.denoised.tif"), expected, atol=0.05)


@pytest.mark.parametrize("is_still", [True, False])
def test_time_is_advised_where_frames_are_alike(run, is_still):
    scenes = [np.roll(photo(96), 0 if is_still else 37 * at**2, (0, 1)) for at in range(12)]
    tifffile.imwrite("a.tif", noisy(np.array(scenes), 15).astype("f4"), imagej=True, metadata={"axes": "TYX"})
    assert ("--axes TYX" in run("denoise a.tif").stderr) == is_still
    assert "--axes" not in run("denoise a.tif --axes TYX --overwrite").stderr


def test_the_history_line_has_the_options_given_and_no_folders():
    settings = Settings("blend", Path("/home/someone/s.npy"), noise_region=((None, 40), (8, 9)), hybrid=True)
    options = "--method blend --sigma s.npy --noise-region :40,8:9 --hybrid"
    assert settings.history == f"suredenoise {sd.__version__} {options}"


@pytest.mark.parametrize(
    ("name", "position", "shown"),
    [
        ("shift $a$", lambda row: 3000 - 2 * row, ["shift $a$", "2800"]),
        ("when", lambda row: f"2020-03-05 {row // 60:02}:{row % 60:02}", ["02:00"]),
        ("when", lambda row: f"{row // 60:02}:{row % 60:02}:00", ["(hours)"]),
        ("x", lambda row: row % 100, ["Sample"]),
    ],
)
def test_a_table_is_plotted_with_its_own_names_and_positions(run, name, position, shown):
    rows = [f"{position(row)},{value:.3f}\n" for row, value in enumerate(noisy(signal(length=200), 1))]
    Path("a.csv").write_text(f"{name},counts $b$\n" + "".join(rows))
    run("denoise a.csv --plot p.svg")
    for text in ["counts $b$", *shown]:
        assert f"<!-- {text} -->" in Path("p.svg").read_text()


def test_alpha_is_left_alone(run):
    values = noisy(np.dstack([colour_photo(), photo(96)]), 15).clip(0, 255).astype(np.uint8)
    Image.fromarray(values).save("a.png")
    run("denoise a.png")
    denoised = load_photo("a.denoised.png")
    np.testing.assert_array_equal(denoised[..., 3], values[..., 3])
    np.testing.assert_array_equal(denoised[..., :3], sd.denoise(values[..., :3]).round().clip(0, 255))


@pytest.mark.parametrize(
    ("option", "axes"), [("", (1, 3, 4)), ("--axes TYX", (0, 3, 4)), ("--axes -2,-1", (3, 4))]
)
def test_axes_come_from_the_file_unless_given(run, option, axes):
    stack = noisy(np.broadcast_to(photo(16), (8, 9, 2, 16, 16)), 10).astype(np.float32)
    tifffile.imwrite("a.tif", stack, imagej=True, metadata={"axes": "TZCYX"})
    run(f"denoise a.tif {option}")
    np.testing.assert_array_equal(tifffile.imread("a.denoised.tif"), sd.denoise(stack, axes=axes))


def test_zero_sigma_keeps_integers_that_floats_cannot_hold(run):
    values = 2**60 + np.random.default_rng(0).integers(0, 99, 50)
    np.save("a.npy", values)
    run("denoise a.npy --sigma 0")
    np.testing.assert_array_equal(np.load("a.denoised.npy"), values)


def test_a_table_goes_through_a_pipe_and_its_columns_are_named(run):
    time, volts = np.arange(500) / 10, noisy(signal(length=500), 1)
    save_table("a.csv", "time,vo\x1b[31mlts", time, volts)
    result = run("denoise -", stdin=Path("a.csv").read_bytes())
    Path("b.csv").write_bytes(result.stdout_bytes)
    np.testing.assert_allclose(load_table("b.csv"), [time, sd.denoise(volts.round(6))], atol=1e-3)
    assert "columns  vo" in result.stderr
    assert "\x1b" not in result.stderr


def test_a_long_gap_in_time_is_not_smoothed_across(run):
    time, clean = np.r_[0:300, 5000:5300, 9000:9003], np.repeat([0.0, 3.0, 9.0], [300, 300, 3])
    observed = noisy(clean, 1)
    save_table("a.csv", "time,volts", time, observed)
    assert "3 stretches" in run("denoise a.csv --sigma 1").stderr
    expected = np.r_[
        sd.denoise(observed[:300], sigma=1), sd.denoise(observed[300:600], sigma=1), observed[600:]
    ]
    np.testing.assert_allclose(load_table("a.denoised.csv")[1], expected, atol=1e-3)
    run("denoise a.csv -o b.csv")
    assert gain(load_table("b.csv")[1], observed, clean) > 6


def test_error_bars_and_a_level_for_each_column(run):
    bars = np.linspace(0.1, 3, 600).round(6)
    observed = noisy(signal(length=600), bars).round(6)
    save_table("a.csv", "time,flux,bar", np.arange(600), observed, bars)
    run("denoise a.csv --sigma-columns bar")
    np.testing.assert_allclose(
        load_table("a.denoised.csv")[1:], [sd.denoise(observed, sigma=bars), bars], atol=1e-3
    )
    save_table("b.csv", "time,a,b", np.arange(600), observed, observed)
    run("denoise b.csv --sigma 0,2")
    np.testing.assert_allclose(
        load_table("b.denoised.csv")[1:], [observed, sd.denoise(observed, sigma=2)], atol=1e-3
    )
    assert "3 values" in run("denoise b.csv -o c.csv --sigma 1,2,3", status=1).stderr


def test_each_way_to_describe_the_noise(run):
    values, dark, plane = noisy(photo(), 10), noisy(np.zeros((64, 64)), 12, seed=1), photo() / 10 + 1
    for name, array in {"a": values, "dark": dark, "sigma": plane, "variance": plane**2}.items():
        np.save(name, array)
    ways = {
        "--sigma sigma.npy": {"sigma": plane},
        "--variance variance.npy": {"sigma": plane},
        "--noise-from dark.npy": {"noise": sd.estimate_noise(dark)},
        "--noise-region :40,80: --noise white": {"noise": sd.estimate_noise(values[:40, 80:], "white")},
        "--gain 2 --read-noise 3 --baseline 1": {"noise": sd.NoiseModel.poisson(2, 3, 1)},
    }
    for option, arguments in ways.items():
        run(f"denoise a.npy --overwrite {option}")
        np.testing.assert_allclose(np.load("a.denoised.npy"), sd.denoise(values, **arguments), atol=1e-6)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--sigma -1", "--sigma"),
        ("--sigma nan", "--sigma"),
        ("--wavelet dmey", "does not reconstruct"),
        ("--method finest", "sureshrink"),
        ("--hybrid --method blend", "option of sureshrink"),
        ("--channel-axis 0,1", "one axis"),
        ("--shifts 0", "--shifts"),
        ("--mode wrap", "periodization"),
        ("--axes 0,x", "--axes"),
        ("--noise-region 5", "START:STOP"),
        ("--sigma 3 --noise colored", "both describe the noise"),
        ("--read-noise 3", "need --gain"),
        ("--gain 0", "--gain"),
        ("--plot p.doc", ".png"),
        ("--plot a.png", "exists"),
        ("--plot a.png --overwrite", "cannot name an input"),
        ("--overwrite --skip-existing", "contradict"),
        ("b.png -o c.png", "must be a folder"),
    ],
)
def test_wrong_usage_names_its_cause_and_writes_nothing(run, options, cause):
    save_photo("a.png")
    assert cause in run(f"denoise a.png {options}", status=2).stderr
    assert [path.name for path in Path().iterdir()] == ["a.png"]


@pytest.mark.parametrize(
    ("line", "status", "told"),
    [
        ("denoise a.npy", 0, "as one image; for a signal in each row, give --axes -1"),
        ("denoise a.npy --joint", 1, "such as --axes -1"),
        ("denoise a.npy --axes YX", 1, "no names for its axes; give numbers from 0 to 1"),
        ("denoise a.npy --channel-axis 2", 1, "--channel-axis 2"),
        ("denoise a.npy -o a.npy/b.npy", 1, "cannot write a.npy"),
        ("denoise a.npy --plot p.png --report p.png", 2, "different names"),
        ("a.npy", 2, "suredenoise denoise a.npy"),
    ],
)
def test_a_newcomer_is_told_the_way(run, line, status, told):
    np.save("a.npy", noisy(photo(32), 5))
    assert told in run(line, status).output


def test_every_shared_file_is_denoised_or_has_nothing_to_denoise(run, data_dir):
    causes = ("to denoise", "rounding to integers", "no series")
    for folder in ("pngsuite", "tiff", "jpeg", "fits", "nifti", "signals"):
        run(
            ["denoise", str(data_dir / folder), "-o", folder, "--report", f"{folder}.json"],
            int(folder[0] in "ptfs"),
        )
        for record in json.loads(Path(f"{folder}.json").read_text()):
            if record["status"] == "done":
                before, after = (sd.io.read(record[end]).parts for end in ("input", "output"))
                floats = any("holds float32" in note for note in record["notes"])
                assert [(p.data.shape, p.data.dtype) for p in after] == [
                    (p.data.shape, np.float32 if floats else p.data.dtype) for p in before
                ]
            else:
                assert record["input"].endswith("SOURCE.txt") or any(c in record["error"] for c in causes), (
                    record
                )
