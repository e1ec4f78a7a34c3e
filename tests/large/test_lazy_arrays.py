"""Dask and Zarr arrays give what the same values give in memory."""

import pickle

import dask
import dask.array as da
import numpy as np
import pytest
import xarray
import zarr
from numpy.testing import assert_allclose, assert_array_equal

import suredenoise as sd
from suredenoise.engine import job
from suredenoise.engine.arguments import check
from suredenoise.methods import METHODS

pytestmark = pytest.mark.usefixtures("small_budgets")

UNEVEN = ((7, 150, 0, 1, 142), (211, 89, 100))
OPTIONS = {"levels": 2}


def refuse(*_, **__):
    raise AssertionError("something was computed")


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_the_result_in_memory(noisy, method):
    x = noisy(300, 400)
    options = OPTIONS if issubclass(METHODS[method], sd.methods.rules.rule.Rule) else {}
    with dask.config.set(scheduler=refuse):
        lazy = sd.denoise(da.from_array(x, UNEVEN), method, **options)
    assert (lazy.chunks, lazy.dtype) == (UNEVEN, np.float32)
    assert_allclose(lazy.compute(), sd.denoise(x, method, **options), atol=1e-4)


@pytest.mark.parametrize("noise", ["white", "colored", "poisson"])
def test_every_noise_model(noisy, noise):
    x = noisy(300, 400)
    lazy = da.from_array(x, 130)
    assert_array_equal(sd.denoise(lazy, noise=noise, **OPTIONS), sd.denoise(x, noise=noise, **OPTIONS))
    # Older NumPy rounds some sums by where their arrays lie in memory.
    assert sd.estimate_noise(lazy, noise).sigma == pytest.approx(sd.estimate_noise(x, noise).sigma, rel=1e-7)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((200_000,), {"levels": 6}),
        ((200_000,), {"levels": 5, "shifts": "all"}),
        ((300, 400), {"wavelet": "auto", "levels": 2}),
        ((60, 50, 70), {"levels": 1}),
        ((200, 220, 3), OPTIONS),
        ((300, 2, 280), OPTIONS),
        ((70, 3, 900), {"axes": -1}),
        ((900, 70), {"axes": 0, "sigma": np.linspace(0.5, 2, 70)}),
        ((40, 50), {}),
    ],
)
def test_layouts(noisy, shape, options):
    x = noisy(*shape)
    lazy = sd.denoise(da.from_array(x, [max(length // 3, 1) for length in shape]), **options)
    assert_allclose(lazy.compute(), sd.denoise(x, **options), atol=1e-4)


@pytest.mark.parametrize("method", ["sureshrink", "james-stein", "blend"])
@pytest.mark.parametrize("shape", [(150_000,), (200, 1500)])
def test_tiles_leave_no_seams(noisy, monkeypatch, method, shape):
    x, options = noisy(*shape), {} if method == "blend" else {"levels": 3}
    assert len(check(x, method, **options).job.tiles()) > 1
    tiled = sd.denoise(da.from_array(x, 170 if x.ndim > 1 else 17_000), method, **options).compute()
    monkeypatch.setattr(job, "TILE_BYTES", 2**30)
    assert_allclose(tiled, sd.denoise(x, method, **options), atol=1e-3)


def test_a_fit_on_a_sample_is_as_good_as_a_fit_on_everything(noisy, monkeypatch):
    x = noisy(1024, 1536)
    monkeypatch.setattr(job, "SAMPLE_BYTES", 2**21)
    monkeypatch.setattr(job, "_SAMPLE_BLOCK", 2**16)
    sampled = sd.denoise(da.from_array(x, 500), levels=3).compute()
    monkeypatch.setattr(job, "WHOLE_BYTES", 2**30)
    clean = noisy(*x.shape, sigma=0)
    assert np.std(sampled - clean) < 1.02 * np.std(sd.denoise(x, levels=3) - clean)


def test_the_schedulers_agree_and_the_graph_pickles(noisy):
    lazy = sd.denoise(da.from_array(noisy(300, 400), 128) + 1, **OPTIONS)
    copy = pickle.loads(pickle.dumps(sd.denoise(da.from_array(noisy(300, 400) + 1, 77), **OPTIONS)))
    assert_array_equal(lazy.compute(scheduler="sync"), copy.compute(num_workers=3))


def test_gaps_and_complex_values(noisy):
    x = noisy(300, 400) + 1j * noisy(300, 400, seed=1)
    x[100:130, 190:260] = np.nan
    assert_array_equal(sd.denoise(da.from_array(x, UNEVEN), **OPTIONS), sd.denoise(x, **OPTIONS))


@pytest.mark.parametrize("axes", [None, 1])
def test_masked_chunks_stay_masked(noisy, axes):
    x = np.ma.masked_greater(noisy(300, 400, dtype="int16"), 51)
    lazy = sd.denoise(da.from_array(x, UNEVEN, asarray=False), axes=axes, **OPTIONS).compute()
    expected = sd.denoise(x, axes=axes, **OPTIONS)
    assert_array_equal(lazy.mask, x.mask)
    assert_allclose(lazy.data, expected.data, atol=1e-4)


@pytest.mark.parametrize("wrap", [np.asarray, da.from_array, zarr.array])
def test_a_sigma_for_each_sample(noisy, wrap):
    x, sigma = noisy(300, 400), np.linspace(0.5, 2, 120_000).reshape(300, 400)
    expected = sd.denoise(x, sigma=sigma, **OPTIONS)
    assert_array_equal(sd.denoise(da.from_array(x, 99), sigma=wrap(sigma), **OPTIONS), expected)
    assert_array_equal(sd.denoise(x, sigma=wrap(sigma), **OPTIONS), expected)


def test_a_zarr_array(noisy):
    x = noisy(300, 400)
    stored = zarr.array(x, chunks=(64, 100))
    lazy = sd.denoise(stored, **OPTIONS)
    assert lazy.chunksize == (64, 100)
    assert_array_equal(lazy, sd.denoise(x, **OPTIONS))
    assert sd.estimate_noise(stored).sigma == sd.estimate_noise(x).sigma


def test_a_data_array_keeps_its_labels(noisy):
    x = xarray.DataArray(noisy(300, 400), {"t": np.arange(300)}, ("t", "x"), attrs={"units": "K"})
    with dask.config.set(scheduler=refuse):
        lazy = sd.denoise(x.chunk(t=70), axes="x")
    assert lazy.chunks == x.chunk(t=70).chunks
    computed, expected = lazy.compute(), sd.denoise(x, axes="x")
    # BLAS rounds a row by its place in the batch.
    np.testing.assert_allclose(computed, expected, rtol=1e-4)
    xarray.testing.assert_identical(computed.copy(data=expected.data), expected)


@pytest.mark.parametrize("axes", [None, 1])
def test_analyze_computes_the_account_and_leaves_the_data_lazy(noisy, axes):
    x, shares = noisy(300, 400), []
    lazy = sd.analyze(da.from_array(x, UNEVEN), axes=axes, progress=shares.append, **OPTIONS)
    expected = sd.analyze(x, axes=axes, **OPTIONS)
    assert isinstance(lazy.data, da.Array)
    assert_allclose(
        [lazy.risk, lazy.dof, lazy.removed], [expected.risk, expected.dof, expected.removed], 1e-4
    )
    assert_allclose(lazy.noise.sigma, expected.noise.sigma, 1e-5)
    assert shares == sorted(shares)
    assert shares[0] < shares[-1] == 1


def test_a_slice_of_a_stack_reads_only_its_own_items(noisy):
    read = set()

    def note(chunk, block_id):
        read.add(block_id[0])
        return chunk

    stack = da.from_array(noisy(3, 300, 400), (1, 150, 400)).map_blocks(note, meta=np.empty((0, 0, 0), "f4"))
    sd.denoise(stack, **OPTIONS)[1].compute()
    assert read == {1}


def test_short_data_stays_lazy():
    with pytest.warns(UserWarning, match="unchanged"):
        lazy = sd.denoise(da.arange(5, dtype="uint8"))
    assert_array_equal(lazy.compute(), np.arange(5, dtype="float32"), strict=True)


def test_a_periodic_mode_needs_the_item_whole(noisy):
    with pytest.raises(ValueError, match="joins the ends"):
        sd.denoise(da.from_array(noisy(300, 400)), mode="periodization")
    small = noisy(64, 64)
    assert_array_equal(
        sd.denoise(da.from_array(small, 20), mode="periodization"), sd.denoise(small, mode="periodization")
    )


def test_unknown_chunk_sizes_are_refused():
    x = da.arange(100)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        sd.denoise(x[x > 3])
