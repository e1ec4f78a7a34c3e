"""Time suredenoise beside scikit-image, and beside bm3d if that is installed.

    python scripts/benchmark.py [library] [commands] [resources] [--only TEXT] [--data FOLDER]

Each ratio is the peer's time over ours, from the medians of alternating runs on the same noisy input.
The rows with real noise need the benchmark images, from --data or SUREDENOISE_DATA.
"""

import argparse
import importlib.util
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from markdown_table import table
from resident import resident_bytes
from skimage import data, io
from skimage.restoration import cycle_spin, denoise_wavelet

import suredenoise as sd
from suredenoise.transform import demo_signal

SIGMA = 25


def noisy(clean, dtype="float32", sigma=SIGMA):
    values = clean + sigma * np.random.default_rng(0).standard_normal(clean.shape, np.float32)
    if np.dtype(dtype).kind == "u":
        values = values.round().clip(0, np.iinfo(dtype).max)
    return values.astype(dtype)


def mirrored(image, *shape):
    padding = [(0, max(length - have, 0)) for length, have in zip(shape, image.shape, strict=False)]
    padded = np.pad(image, padding + [(0, 0)] * (image.ndim - len(shape)), "symmetric")
    return padded[tuple(map(slice, shape))].astype(np.float32)


def photo(rows, columns=None):
    return mirrored(data.camera(), rows, columns or rows)


def volume(side):
    """A pan across a photograph."""
    scene = photo(2 * side)
    return np.stack([scene[step : step + side, step // 2 : step // 2 + side] for step in range(side)])


def signals(count, length):
    return noisy(np.tile(demo_signal("Doppler", length), (count, 1)), "float64", sigma=1)


def seconds(*calls, budget=2.0, least=3):
    """The median time of each call, in alternating runs after one to warm up."""
    for call in calls:
        call()
    times, start = [], time.perf_counter()
    while len(times) < least or (time.perf_counter() - start < budget and len(times) < 200):
        times.append([])
        for call in calls:
            began = time.perf_counter()
            call()
            times[-1].append(time.perf_counter() - began)
    return [statistics.median(column) for column in zip(*times, strict=True)]


def shown(time_taken):
    return f"{time_taken:.2f} s" if time_taken >= 1 else f"{1000 * time_taken:.3g} ms"


def colour_peer(x):
    return denoise_wavelet(x, channel_axis=-1, convert2ycbcr=True)


def signal_peer(x):
    return [denoise_wavelet(row, wavelet="sym8") for row in np.atleast_2d(x)]


def spinning_peer(x):
    return cycle_spin(x, denoise_wavelet, max_shifts=3, workers=None)


def bm3d_peer(x):
    import bm3d

    return bm3d.bm3d(x, SIGMA)


LIBRARY = {
    "512² float32": (lambda: noisy(photo(512)), denoise_wavelet, {}),
    "256² float32": (lambda: noisy(photo(256)), denoise_wavelet, {}),
    "2048² float32": (lambda: noisy(photo(2048)), denoise_wavelet, {}),
    "2048² uint16": (lambda: noisy(100 * photo(2048) + 10_000, "uint16", 100 * SIGMA), denoise_wavelet, {}),
    "3000×4000 float32": (lambda: noisy(photo(3000, 4000)), denoise_wavelet, {}),
    "3000×4000 RGB uint8": (lambda: noisy(mirrored(data.astronaut(), 3000, 4000), "uint8"), colour_peer, {}),
    "97×9001 float64": (lambda: noisy(photo(97, 9001), "float64"), denoise_wavelet, {}),
    "60×201×233 float32": (lambda: noisy(volume(233)[:60, :201]), denoise_wavelet, {}),
    "128³ float32": (lambda: noisy(volume(128)), denoise_wavelet, {}),
    "One signal of 2²⁰": (lambda: signals(1, 2**20)[0], signal_peer, {}),
    "4,000 signals of 1,024, against a loop": (lambda: signals(4000, 1024), signal_peer, {"axes": -1}),
    "One signal of 65,536": (lambda: signals(1, 2**16)[0], signal_peer, {}),
    "One signal of 1,024": (lambda: signals(1, 1024)[0], signal_peer, {}),
    "`james-stein`, 2048²": (lambda: noisy(photo(2048)), denoise_wavelet, {"method": "james-stein"}),
    '`shifts="all"`, 1024², against 16 shifts': (
        lambda: noisy(photo(1024)),
        spinning_peer,
        {"shifts": "all"},
    ),
    "`blend`, 512², against `bm3d`": (lambda: noisy(photo(512)), bm3d_peer, {"method": "blend"}),
    "`nonlocal`, 512², against `bm3d`": (lambda: noisy(photo(512)), bm3d_peer, {"method": "nonlocal"}),
}


REAL = {
    "512², real noise: microscope": ("fmd/raw/*.png", denoise_wavelet),
    "512², real noise: camera": ("cc15/*_real.png", partial(denoise_wavelet, channel_axis=-1)),
}


def library_row(name, inputs, peer, options):
    """With several inputs, the times are means."""

    def on_each(function, arrays, **keywords):
        return lambda: [function(x, **keywords) for x in arrays]

    doubles = [x.astype(np.float64) for x in inputs]
    calls = [
        on_each(peer, inputs),
        on_each(sd.denoise, inputs, **options),
        on_each(sd.denoise, inputs, workers=1, **options),
        on_each(sd.denoise, doubles, **options),
    ]
    # bm3d works in one precision whatever it is given.
    if peer is not bm3d_peer and inputs[0].dtype != np.float64:
        calls.append(on_each(peer, doubles))
    theirs, ours, alone, ours_double, *theirs_double = (each / len(inputs) for each in seconds(*calls))
    ratios = theirs / ours, theirs / alone, (theirs_double or [theirs])[0] / ours_double
    return [name, shown(theirs), shown(ours), *(f"{ratio:.1f}" for ratio in ratios)]


def library(only="", folder=None):
    has_bm3d = importlib.util.find_spec("bm3d") is not None
    rows = [
        library_row(name, [make()], peer, options)
        for name, (make, peer, options) in LIBRARY.items()
        if only in name and (has_bm3d or peer is not bm3d_peer)
    ]
    rows[1:1] = [
        library_row(name, [io.imread(path) for path in paths], peer, {})
        for name, (pattern, peer) in REAL.items()
        if only in name and folder and (paths := sorted(Path(folder).glob(pattern)))
    ]
    return table(["Work", "Peer", "Ours", "Ratio", "One worker", "float64"], rows)


IMAGE_SCRIPT = """
import sys, pathlib
from skimage import io, util
from skimage.restoration import denoise_wavelet
source, target = map(pathlib.Path, sys.argv[1:])
target.mkdir()
for path in sorted(source.iterdir()):
    io.imsave(target / path.name, util.img_as_ubyte(denoise_wavelet(io.imread(path))), check_contrast=False)
"""
TABLE_SCRIPT = """
import sys, pathlib, pandas
from skimage.restoration import denoise_wavelet
source, target = map(pathlib.Path, sys.argv[1:])
target.mkdir()
frame = pandas.read_csv(source / "log.csv")
for name in frame.columns[1:]:
    frame[name] = denoise_wavelet(frame[name].to_numpy(copy=True), wavelet="sym8")
frame.to_csv(target / "log.csv", index=False)
"""
SPECTRA_SCRIPT = """
import sys, pathlib, pandas
from skimage.restoration import denoise_wavelet
source, target = map(pathlib.Path, sys.argv[1:])
target.mkdir()
frame = pandas.read_csv(source / "spectra.csv")
rows = [denoise_wavelet(row, wavelet="sym8") for row in frame.to_numpy(copy=True)]
pandas.DataFrame(rows, columns=frame.columns).to_csv(target / "spectra.csv", index=False)
"""


def write_images(folder, count, side):
    for index in range(count):
        clean = np.roll(photo(512), 37 * index, (0, 1))[:side, :side]
        io.imsave(folder / f"{index}.png", noisy(clean, "uint8"), check_contrast=False)


def write_log(folder):
    columns = np.c_[np.arange(10**6) / 1000, signals(2, 10**6).T]
    np.savetxt(folder / "log.csv", columns, "%.3f", ",", header="time,a,b", comments="")


def write_spectra(folder):
    header = ",".join(f"b{index}" for index in range(10_000))
    np.savetxt(folder / "spectra.csv", signals(100, 10_000), "%.5f", ",", header=header, comments="")


COMMANDS = {
    "A 512² PNG": (lambda folder: write_images(folder, 1, 512), IMAGE_SCRIPT),
    "A CSV of a million rows and three columns": (write_log, TABLE_SCRIPT),
    "A CSV of 100 × 10,000": (write_spectra, SPECTRA_SCRIPT),
    "500 PNG files of 128²": (lambda folder: write_images(folder, 500, 128), IMAGE_SCRIPT),
}


def command_row(name, write, script):
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch, "in"), Path(scratch, "out")
        source.mkdir()
        write(source)

        def run(*arguments):
            shutil.rmtree(target, ignore_errors=True)
            subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

        theirs, ours = seconds(
            lambda: run("-c", script, source, target),
            lambda: run("-m", "suredenoise", "denoise", source, "-o", target),
        )
    return [name, shown(theirs), shown(ours), f"{theirs / ours:.1f}"]


def commands(only=""):
    rows = [command_row(name, *case) for name, case in COMMANDS.items() if only in name]
    return table(["The whole command on", "A script", "Ours", "Ratio"], rows)


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


RESOURCES = {
    "`sureshrink`, 1500² to 4743²": ("sureshrink", lambda: photo(1500), lambda: photo(4743)),
    "`sureshrink`, 128³ to 276³": ("sureshrink", lambda: volume(128), lambda: volume(276)),
    "`james-stein`, 1500² to 4743²": ("james-stein", lambda: photo(1500), lambda: photo(4743)),
    **{
        f"`{method}`, RGB of 2.4 to 24 megapixels": (
            method,
            lambda: mirrored(data.astronaut(), 1265, 1897),
            lambda: mirrored(data.astronaut(), 4000, 6000),
        )
        for method in ("blend", "nonlocal")
    },
}


def resource_row(name, method, make_small, make_large):
    small, large = noisy(make_small()), noisy(make_large())
    calls = [lambda x=x: sd.denoise(x, method) for x in (small, large)]
    if method in ("blend", "nonlocal"):  # Too slow to repeat or to trace, so Linux reports the peak.
        (short,) = seconds(calls[0], budget=0, least=1)
        Path("/proc/self/clear_refs").write_text("5")
        start, resident = time.perf_counter(), resident_bytes("VmRSS")
        calls[1]()
        long, peak = time.perf_counter() - start, resident_bytes("VmHWM") - resident
    else:
        (short, long), peak = seconds(*calls), peak_bytes(calls[1])
    return [name, shown(long), f"{long / short:.1f}", f"{peak / 1e6:,.0f} MB", f"{peak / large.nbytes:.1f}"]


def resources(only=""):
    rows = [resource_row(name, *case) for name, case in RESOURCES.items() if only in name]
    return table(["Ten times the samples", "Time", "Growth", "Peak memory", "Over the input's size"], rows)


PARTS = {part.__name__: part for part in (library, commands, resources)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=["library", "commands"], help=", ".join(PARTS))
    parser.add_argument("--only", default="", help="run the rows whose name holds this text")
    parser.add_argument("--data", type=Path, default=os.environ.get("SUREDENOISE_DATA"))
    chosen = parser.parse_args()
    parts = PARTS | {"library": partial(library, folder=chosen.data)}
    for part in chosen.parts:
        print(parts[part](chosen.only), end="\n\n", flush=True)
