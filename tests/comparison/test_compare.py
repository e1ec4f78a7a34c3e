import json

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from skimage import metrics
from skimage.data import astronaut

import suredenoise as sd

PHOTO = astronaut()[100:164, 200:272]
SIGNAL = 5 * np.sin(np.arange(500) / 9)


def noisy(clean, sigma=1):
    real, imaginary = np.random.default_rng(0).normal(0, sigma, (2, *clean.shape))
    return clean + ((real + 1j * imaginary) / 2**0.5 if np.iscomplexobj(clean) else real)


def test_rows_are_what_analyze_and_scikit_image_give():
    data = noisy(PHOTO, 20)
    table = sd.compare(data, reference=PHOTO, sigma=20, wavelet="db2", workers=1)
    assert [row.method for row in table] == ["sureshrink", "james-stein", "universal"]
    for row in table:
        result = sd.analyze(data, row.method, sigma=20, wavelet="db2", workers=1)
        assert row.risk == result.risk
        assert row.mse == pytest.approx(metrics.mean_squared_error(PHOTO, result.data))
        assert row.psnr == pytest.approx(metrics.peak_signal_noise_ratio(PHOTO, result.data, data_range=255))
        ssim = metrics.structural_similarity(PHOTO, result.data, data_range=255, channel_axis=-1)
        assert row.ssim == pytest.approx(ssim)
        assert row.seconds > 0


def test_the_peak_is_a_float_references_range_unless_given():
    for peak, expected in ((None, np.ptp(SIGNAL)), (255, 255)):
        (row,) = sd.compare(noisy(SIGNAL), "fdr", reference=SIGNAL, peak=peak)
        assert row.psnr == pytest.approx(10 * np.log10(expected**2 / row.mse))


def test_the_table_is_aligned_and_leaves_out_empty_columns():
    table = sd.compare(noisy(SIGNAL), ["minimax", sd.Universal(hard=True)])
    lines = str(table).splitlines()[:3]
    assert lines[0].split() == ["method", "risk", "seconds"]
    assert lines[2].split()[:2] == ["universal(hard=True)", "-"]
    assert len(set(map(len, lines))) == 1
    assert table["minimax"] is table[0]
    assert (len(table), table[0].mse, table[0].psnr, table[0].ssim) == (2, None, None, None)


def test_html_escapes_text():
    class Odd(sd.Minimax):
        name = "<b>&"

    assert "&lt;b&gt;&amp;</td>" in sd.compare(noisy(SIGNAL), Odd())._repr_html_()


def test_a_perfect_output_is_valid_json():
    table = sd.compare(SIGNAL, reference=SIGNAL, sigma=0)
    assert table[0].psnr == np.inf
    first = json.loads(json.dumps(table.as_dicts(), allow_nan=False))[0]
    assert list(first) == ["method", "risk", "mse", "psnr", "ssim", "seconds"]
    assert (first["mse"], first["psnr"]) == (0, None)


def test_gaps_are_left_out_of_the_scores():
    data, reference = noisy(SIGNAL), SIGNAL.copy()
    data[:50], reference[400:] = np.nan, np.inf
    row = sd.compare(data, reference=reference, peak=10)[0]
    ours, theirs = row.result.data[50:400], SIGNAL[50:400]
    assert row.mse == pytest.approx(np.mean((ours - theirs) ** 2))
    assert row.ssim == pytest.approx(metrics.structural_similarity(ours, theirs, data_range=10))


@pytest.mark.parametrize(
    ("clean", "wrap", "options"),
    [
        (np.tile(SIGNAL, (9, 1)), np.asarray, {"axes": -1}),
        (np.tile(SIGNAL, (4, 1)), np.asarray, {"axes": (0, 1)}),
        (np.tile(SIGNAL, (9, 1)).T, lambda x: pd.DataFrame(x).assign(label="a"), {}),
        (SIGNAL, pd.Series, {}),
        (SIGNAL, lambda x: np.ma.masked_array(x, np.arange(500) % 50 == 0), {}),
        (SIGNAL, da.from_array, {}),
        (SIGNAL * np.exp(0.01j * np.arange(500)), np.asarray, {}),
    ],
)
def test_every_kind_of_data_is_scored(clean, wrap, options):
    table = sd.compare(wrap(noisy(clean)), reference=wrap(clean), **options)
    assert table.noisy.mse == pytest.approx(1, rel=0.15)
    assert table[0].mse < 0.5
    assert table.noisy.ssim < table[0].ssim < 1


def test_short_data_is_scored_unchanged():
    with pytest.warns(UserWarning, match="unchanged"):
        table = sd.compare([1, 2, 4], reference=[1, 2, 1])
    assert (table[0].risk, table[0].mse, table[0].ssim) == (None, 3, None)
    assert "Nothing was removed" in str(table)


def test_progress_rises_to_one():
    shares = []
    sd.compare(noisy(SIGNAL), progress=shares.append)
    assert shares == sorted(shares)
    assert shares[0] < shares[-1] == 1


def test_the_four_signals():
    tables = sd.compare_signals(iter(["sureshrink", "universal"]), length=1024)
    assert list(tables) == ["Blocks", "Bumps", "HeaviSine", "Doppler"]
    assert all(table[0].mse < table[1].mse and table[0].result.noise.sigma == 1 for table in tables.values())
    assert [row["signal"] for row in tables.as_dicts()][:3] == ["Blocks", "Blocks", "Bumps"]
    assert str(tables).split()[:2] == ["signal", "method"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"methods": []}, ValueError, "methods is empty"),
        ({"methods": ["sureshrink", "finest"]}, ValueError, "unknown method 'finest'"),
        ({"reference": SIGNAL[1:]}, ValueError, "reference must have"),
        ({"reference": "clean.png"}, TypeError, "reference must hold"),
        ({"peak": 0}, ValueError, "peak must"),
        ({"levels": 0}, ValueError, "levels must"),
    ],
)
def test_bad_input_is_named(options, error, message):
    with pytest.raises(error, match=message):
        sd.compare(SIGNAL, **options)
