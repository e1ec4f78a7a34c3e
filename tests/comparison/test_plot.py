import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.text import Text

import suredenoise as sd
from suredenoise.engine.curves import sure_curves

SCRIPTS = Path(__file__).parents[2] / "scripts"


def data(*shape, seed=0):
    return 4 * np.sin(sum(np.indices(shape)) / 5) + np.random.default_rng(seed).normal(size=shape)


def texts(figure):
    figure.draw_without_rendering()
    return [text.get_text().strip() for text in figure.findobj(Text)]


CASES = {
    "signal": (data(300).tolist(), {}, "Sample"),
    "batch": (data(200, 10), {"axes": 0}, "[:, 2]"),
    "colour": (data(32, 40, 3), {}, "Input"),
    "channels first": (data(2, 32, 40), {"channel_axis": 0}, "Input [0, :, :]"),
    "volume": (data(12, 16, 20), {}, "Input [6, :, :]"),
    "stack": (data(10, 16, 20), {"axes": (1, 2)}, "Input [5, :, :]"),
    "complex": (data(32, 32) + 1j * data(32, 32, seed=1), {}, "Input"),
    "gaps": (np.ma.masked_greater(data(32, 32), 4), {}, "Input"),
    "all gaps": (np.full((16, 16), np.nan), {}, "Input"),
    "constant": (np.full(64, 7, np.uint8), {}, "Sample"),
    "labelled": (xr.DataArray(data(64), {"nm": np.arange(64.0)}, name="flux"), {}, "flux"),
    "dates": (pd.Series(data(64), pd.date_range("2020", periods=64, tz="UTC"), name="level"), {}, "level"),
    "short": (np.array([1.0, 2, 4]), {}, "Sample"),
}


@pytest.mark.filterwarnings("ignore:data of shape")
@pytest.mark.parametrize("case", CASES)
def test_every_kind_of_data_is_drawn(case):
    values, options, label = CASES[case]
    assert label in texts(sd.plot.result(values, sd.analyze(values, levels=2, **options)))
    shown = texts(sd.compare(values, "ebayes", reference=values, levels=2, **options).plot())
    assert any(text.startswith("ebayes") for text in shown)
    assert ("Universal threshold" in shown) == (case != "short")


def test_the_lines_are_the_input_the_output_and_their_difference():
    noisy = data(20, 20)
    result = sd.analyze(noisy, axes=1)
    first_column = sd.plot.result(noisy, result, axes=1).axes[:9:3]
    drawn = [axes.lines[0].get_ydata() for axes in first_column]
    np.testing.assert_allclose(drawn, [noisy[0], result.data[0], noisy[0] - result.data[0]])


def test_the_noise_against_scale_is_that_of_the_bands():
    noisy = np.convolve(np.random.default_rng(0).normal(size=4000), [1, 2, 1])
    result = sd.analyze(noisy, noise="colored")
    by_scale = sd.plot.result(noisy, result).axes[-2]
    np.testing.assert_allclose(by_scale.lines[0].get_ydata(), [band.sigma for band in result.bands], rtol=0.1)


def test_large_inputs_are_thinned_but_keep_their_peaks():
    signal = data(100_000)
    signal[54_321] = 99
    line = sd.plot.result(signal, sd.analyze(signal)).axes[0].lines[0].get_ydata()
    assert (len(line), line.max()) == (4096, 99)
    image = data(16, 3000)
    assert sd.plot.result(image, sd.analyze(image)).axes[0].images[0].get_array().shape[1] == 1000


def test_users_text_stays_text():
    odd = r"$\nonsense{$ _a^"
    frame = pd.DataFrame({"note": "a", odd: data(64)}).rename_axis(odd)
    assert texts(sd.plot.result(frame, sd.analyze(frame), title=odd)).count(odd) == 2
    assert odd in texts(sd.plot.comparison({odd: sd.compare(frame, "fdr")}, title=odd))


@pytest.mark.parametrize(
    ("noisy", "options"),
    [
        (data(512), {"wavelet": "auto"}),
        (data(64, 64), {"shifts": 2}),
        (data(512) + 1j * data(512, seed=1), {}),
    ],
)
def test_curves_mark_the_thresholds_that_the_methods_used(noisy, options):
    table = sd.compare(
        noisy, ["sureshrink", "universal"], sigma=2**0.5 if noisy.dtype == complex else 1, **options
    )
    curves = sure_curves(table.call, 0)
    assert [curve.chosen for curve in curves] == pytest.approx(
        [band.threshold for band in table[0].result.bands]
    )
    for curve, band in zip(curves, table[0].result.bands, strict=True):
        assert curve.universal == pytest.approx(table[1].result.bands[0].threshold)
        assert curve.at(0) == pytest.approx(1, abs=0.03)  # a few coefficients at the border are exactly 0
        allowed = curve.thresholds <= np.sqrt(2 * np.log(band.size))
        assert curve.at(curve.chosen) == pytest.approx(curve.risks[allowed].min())


def test_figures_display_in_a_notebook_without_pyplot_or_a_change_of_settings():
    code = """
import sys, matplotlib, suredenoise as sd
def settings():  # reading the backend would import pyplot
    return {name: matplotlib.rcParams[name] for name in matplotlib.rcParams if name != "backend"}
before = settings()
png = sd.compare_signals("fdr", length=64).plot()._repr_png_()
print(png[1:4].decode(), "matplotlib.pyplot" in sys.modules, before == settings())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "PNG",
        "False",
        "True",
    ]


def test_bad_input_is_named():
    noisy = data(16, 32)
    result = sd.analyze(noisy)
    with pytest.raises(TypeError, match="result must"):
        sd.plot.result(noisy, result.data)
    with pytest.raises(ValueError, match="noisy must"):
        sd.plot.result(noisy.T, result)
    with pytest.raises(ValueError, match="axes and channel_axis must"):
        sd.plot.result(noisy, result, axes=0)
    with pytest.raises(TypeError, match="table must"):
        sd.plot.comparison(result)


def test_the_comparison_script_runs_on_a_users_file(tmp_path):
    np.save(tmp_path / "noisy.npy", data(64))
    command = [sys.executable, SCRIPTS / "compare_methods.py", "noisy.npy"]
    assert "james-stein" in subprocess.check_output(command, cwd=tmp_path, text=True)
    assert (tmp_path / "comparison.png").stat().st_size > 0


def test_the_theory_figures_show_that_shrinking_lowers_the_loss():
    script = runpy.run_path(str(SCRIPTS / "theory_figures.py"))
    losses = [float(axes.get_title("left").split()[-1]) for axes in script["shrinkage_figure"]().axes]
    assert losses == sorted(losses, reverse=True)
    assert len(script["risk_figure"](draws=100).axes[0].lines) >= 5
