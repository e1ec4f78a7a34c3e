"""The options that the commands share, and turning them into settings."""

import math
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from suredenoise.batch.given_noise import is_saved_model
from suredenoise.batch.settings import Settings
from suredenoise.io import ReadOptions
from suredenoise.noise import KINDS, NoiseModel
from suredenoise.transform import check_mode, find_wavelet

FILE = click.Path(exists=True, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)


def parsed(parse: Callable[[str], Any]) -> Callable[[click.Context, click.Parameter, str | None], Any]:
    """A callback that reports the `ValueError` of `parse` as wrong usage."""

    def callback(_context: click.Context, _parameter: click.Parameter, text: str | None) -> Any:
        try:
            return None if text is None else parse(text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return callback


def names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(","))


def level(text: str) -> float:
    if not 0 <= (value := float(text)) < math.inf:
        raise ValueError(f"{text} is not a finite number from 0")
    return value


def positive(text: str) -> float:
    if not 0 < (value := float(text)) < math.inf:
        raise ValueError(f"{text} is not a finite number above 0")
    return value


def _sigma(text: str) -> tuple[float, ...] | Path:
    if Path(text).is_file() and Path(text).suffix[1:2].isalpha():
        return Path(text)
    try:
        return tuple(map(level, names(text)))
    except ValueError:
        raise ValueError(
            f"give a number from 0, one for each channel (5,7,9), or an existing file, not {text!r}"
        ) from None


def _wavelet(text: str) -> str:
    return text if text == "auto" else find_wavelet(text).name


def _shifts(text: str) -> int | str:
    if text != "all" and not (text.isdecimal() and int(text) >= 1):
        raise ValueError(f"give a whole number from 1, or 'all', not {text!r}")
    return text if text == "all" else int(text)


def _axes(text: str) -> tuple[int | str, ...]:
    if text.replace(",", "").isalpha():
        return tuple(text.replace(",", "").upper())
    try:
        return tuple(map(int, names(text)))
    except ValueError:
        raise ValueError(f"give letters such as TYX, or numbers such as 0,1, not {text!r}") from None


def _axis(text: str) -> int | str:
    if len(axes := _axes(text)) != 1:
        raise ValueError(f"give one axis, such as C or 0, not {text!r}")
    return axes[0]


def _region(text: str) -> tuple[tuple[int | None, int | None], ...]:
    try:
        spans = [[int(end) if end else None for end in span.split(":")] for span in names(text)]
        return tuple((start, stop) for start, stop in spans)
    except ValueError:
        raise ValueError(f"give START:STOP for each axis, such as 0:100,50:150, not {text!r}") from None


def _option(*declarations: str, parse: Callable[[str], Any] | None = None, **details: Any) -> click.Option:
    return click.Option(declarations, callback=parsed(parse) if parse else None, **details)


SHARED = [
    _option(
        "--sigma",
        parse=_sigma,
        metavar="S",
        help="The level of white noise: a number, one for each channel or column (5,7,9), or a file with "
        "one for each sample. Default: estimated.",
    ),
    _option(
        "--noise",
        type=click.Choice(KINDS),
        default="auto",
        show_default=True,
        metavar="KIND",
        help=f"The model to fit: {', '.join(KINDS)}. Magnitude MRI needs rician.",
    ),
    _option(
        "--noise-from",
        type=FILE,
        metavar="FILE",
        help="Measure the noise on a dark frame or blank recording, or take a model from a .json file.",
    ),
    _option(
        "--noise-region",
        parse=_region,
        metavar="A:B,C:D",
        help="Measure the noise on a quiet region, given in samples.",
    ),
    _option("--variance", type=FILE, metavar="FILE", help="A file with the noise's variance at each sample."),
    _option("--sigma-columns", parse=names, metavar="C", help="The columns of a table that hold error bars."),
    _option(
        "--gain", parse=positive, metavar="G", help="Photon noise, with this many counts for each photon."
    ),
    _option(
        "--read-noise", parse=level, default="0", metavar="S", help="With --gain: the read noise, in counts."
    ),
    _option("--baseline", type=float, default=0.0, metavar="B", help="With --gain: the count for no light."),
    _option(
        "--wavelet",
        parse=_wavelet,
        metavar="W",
        help="A PyWavelets name such as sym8, or 'auto' to pick by SURE.",
    ),
    _option("--levels", type=click.IntRange(1), metavar="L", help="The depth of the transform."),
    _option(
        "--mode",
        parse=check_mode,
        metavar="M",
        help="How to extend the ends; 'periodization' suits periodic data.",
    ),
    _option(
        "--shifts",
        parse=_shifts,
        default="1",
        metavar="K",
        help="Average K shifts along each axis, or 'all'.",
    ),
    _option(
        "--axes",
        parse=_axes,
        metavar="A",
        help="The axes to transform: the file's letters (TYX) or numbers (0,1). In a table, 0 is down "
        "the columns and 1 along the rows. Default: space and depth, or the way that a table's series run.",
    ),
    _option(
        "--channel-axis",
        parse=_axis,
        metavar="A",
        help="The axis of channels that show the same thing, as colours do. Default: the file's colour.",
    ),
    _option(
        "--joint",
        is_flag=True,
        help="Denoise related items together: the spectra of a table, the frames, bands or directions of a "
        "file, or several files of one shape and x axis.",
    ),
    _option(
        "--despike",
        is_flag=True,
        help="First replace hot pixels, cosmic rays and dropouts, which otherwise count as signal.",
    ),
    _option(
        "--hybrid",
        is_flag=True,
        help="With sureshrink: take the universal threshold in bands that look like noise alone.",
    ),
    _option(
        "--columns",
        parse=names,
        metavar="C",
        help="The columns to denoise, by name or by number from 1 (2,5-9). Default: every measured one.",
    ),
    _option(
        "--datasets",
        parse=names,
        metavar="D",
        help="The arrays to denoise in a file that holds several, by name. Default: the measured ones.",
    ),
    _option("--decimal", type=click.Choice([".", ","]), help="A table's decimal mark, if it is ambiguous."),
    _option("--separator", metavar="S", help="A table's separator, if it is ambiguous."),
    _option("--encoding", metavar="E", help="A table's text encoding."),
    _option("--jobs", "-j", type=click.IntRange(1), metavar="J", help="How many cores to use. Default: all."),
    _option("--overwrite", is_flag=True, help="Replace files that exist."),
]


def make_settings(options: dict[str, Any]) -> Settings:
    """Settings from the values of the options, which must describe the noise in one way only."""
    ways = [name for name in ("sigma", "variance", "sigma_columns", "gain") if options[name] is not None]
    fitted = [name for name in ("noise_from", "noise_region") if options[name] is not None][:1]
    kinds = ["auto", "poisson" if ways == ["gain"] else "white"]
    if isinstance(options["sigma"], tuple):
        kinds.append("rician")
    if options["noise"] not in kinds and not fitted:
        fitted = ["noise"]
    if len(ways + fitted) > 1:
        first, second = (name.replace("_", "-") for name in (ways + fitted)[:2])
        raise click.UsageError(f"--{first} and --{second} both describe the noise; give one of them")
    if options["gain"] is None and (options["read_noise"] or options["baseline"]):
        raise click.UsageError("--read-noise and --baseline need --gain")
    if (path := options["noise_from"]) and is_saved_model(path):
        if options["noise"] != "auto" or options["noise_region"]:
            raise click.UsageError("a saved model is used as it is; leave out --noise and --noise-region")
        try:
            NoiseModel.load(path)
        except (OSError, ValueError) as error:
            raise click.UsageError(f"--noise-from: {error}") from None
    table = ReadOptions(
        **{field.name: options[field.name] for field in fields(ReadOptions) if field.name in options}
    )
    return Settings(
        table=table,
        **{field.name: options[field.name] for field in fields(Settings) if field.name in options},
    )
