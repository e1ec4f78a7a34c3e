import io
import runpy
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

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


def panel(figure, title):
    return next(axes for axes in figure.axes if axes.get_title("left").startswith(title))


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
    whole, removed = (panel(sd.plot.result(noisy, result, axes=1), title) for title in ("[0, :]", "Removed"))
    drawn = [line.get_ydata() for line in (*whole.lines, *removed.lines)]
    np.testing.assert_allclose(drawn, [noisy[0], result.data[0], noisy[0] - result.data[0]])
    assert whole.lines[0].get_linewidth() == whole.lines[1].get_linewidth()


@pytest.mark.parametrize("compared", [False, True])
def test_the_zoom_and_the_spectra_follow_the_given_axis(compared):
    seconds = np.arange(8000) / 2000
    noisy = np.sin(2 * np.pi * 50 * seconds) + np.random.default_rng(0).normal(0, 0.3, 8000)
    noisy[6000:6040] += 30 * np.hanning(40)
    labels = {"positions": seconds, "positions_label": "time (s)"}
    if compared:
        figure = sd.plot.comparison(sd.compare(noisy, "sureshrink", sigma=0.3), **labels)
    else:
        figure = sd.plot.result(noisy, sd.analyze(noisy, sigma=0.3), **labels)
    shown = panel(figure, "Zoom").lines[0].get_xdata()
    assert 2.9 < shown[0] < 3 < 3.02 < shown[-1] < 3.1
    spectra = panel(figure, "Spectrum")
    (hertz, before), (_, after) = (line.get_data() for line in spectra.lines)
    assert (spectra.get_xlabel(), hertz[-1]) == ("Frequency (Hz)", pytest.approx(1000))
    assert hertz[np.argmax(before)] == pytest.approx(50, abs=2)
    assert np.mean(before[hertz > 500]) == pytest.approx(0.3, rel=0.05)
    assert np.mean(after[hertz > 500]) < 0.1


def test_a_large_image_has_a_crop_of_its_detail_with_every_pixel():
    image = np.random.default_rng(0).normal(0, 0.1, (400, 2500))
    image[250:330, 1800:1900] += data(80, 100)
    crop = sd.plot.result(image, sd.analyze(image, sigma=0.1)).axes[3].images[0]
    left, right, bottom, top = crop.get_extent()
    assert left < 1800 < 1900 < right
    assert top < 250 < 330 < bottom
    expected = image[round(top + 0.5) : round(bottom + 0.5), round(left + 0.5) : round(right + 0.5)]
    greys = np.asarray(crop.get_array())[..., 0]
    darker = greys < np.median(greys)
    assert expected[darker].max() < expected[~darker].min()


def test_a_volume_shows_its_two_longest_axes():
    volume = data(48, 40, 10)
    shown = panel(sd.plot.result(volume, sd.analyze(volume)), "Input [:, :, 5]")
    assert shown.images[0].get_array().shape[:2] == (48, 40)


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
    assert texts(sd.plot.result(frame, sd.analyze(frame), title=odd)).count(odd) == 3
    assert odd in texts(sd.plot.comparison({odd: sd.compare(frame, "fdr")}, title=odd))


@pytest.mark.filterwarnings("error")
def test_control_codes_and_other_scripts_give_a_sound_svg_and_no_warning():
    # The first letter is only in one of Matplotlib's other fonts, and the last in none.
    name = "\U0001d49c 温度 \x1b[31m \U00030000"
    series = pd.Series(data(64), name=name).rename_axis(name)
    for figure in (sd.plot.result(series, sd.analyze(series), title=name), sd.compare(series, "fdr").plot()):
        figure.savefig(svg := io.BytesIO(), format="svg")
        ElementTree.fromstring(svg.getvalue())
        assert any("\U0001d49c" in text and r"\x1b[31m" in text for text in texts(figure))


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
        if curve.risks[-1] > 4 * (2 / band.size) ** 0.5:  # elsewhere the guard raises the threshold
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
