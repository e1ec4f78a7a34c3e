"""What a fit tells the caller, in words that suit both the library and the command."""

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.noise.blocks import quantiles
from suredenoise.noise.evidence import Survey
from suredenoise.noise.sample import Sample

NOISE_FREE = "No noise was found that can be told from the signal, so that was left as it is."
QUANTISED = "The noise is below one quantisation step, so the steps themselves were treated as noise."
TRY_COLORED = (
    "Only the white floor was taken for noise, and there is steady power at lower frequencies throughout. "
    "If that is correlated noise and not content, set noise to 'colored'."
)
EVEN = "The noise does not follow the intensity, so no gain was fitted."
WILD = (
    "Some samples lie far from all their neighbours, and were taken for signal. "
    "If they are hot pixels, cosmic rays or dropouts, despike=True (--despike) replaces them."
)
PULSES = "Some lone samples lie far from all their neighbours. They were left as they are."
TRY_RICIAN = (
    "The background looks like the noise floor of magnitude data, as from MRI, and that floor was kept. "
    "To remove it, set noise to 'rician'."
)
MOSAIC = "The pixels repeat a 2×2 pattern, as in a raw colour mosaic, so they were taken as four channels."

_SHARES = (0.2, 0.5, 0.98)


def remarks(sample: Sample, survey: Survey, scale: Array, is_flat: Array, kind: str) -> dict[str, Array]:
    """The notes that a fit calls for, with the items that each is about."""
    sigma = scale.ravel()
    noisy = sigma > 0
    rows = {
        NOISE_FREE: ~noisy.reshape(scale.shape).any(axis=1).repeat(scale.shape[1]),
        QUANTISED: noisy & is_flat & (sigma < 0.33 * sample.step * sample.unit) & (sample.ties > 0.3),
        WILD: noisy & (sample.wild > 0),
    }
    if kind == "poisson":
        rows[EVEN] = is_flat
    if kind == "auto" and sample.ndim == 1 and sample.live.shape[1] >= 64:
        rows[TRY_COLORED] = (sample.ties < 0.5) & _is_steady_and_red(survey)
    return {
        note: np.asarray(about.reshape(scale.shape).any(axis=1))
        for note, about in rows.items()
        if about.any()
    }


def _is_steady_and_red(survey: Survey) -> Array:
    """Whether a signal's lower frequencies stand above its floor, and scatter as Gaussian noise would.

    Beats and peaks scatter more than that, and hum less. Calling either noise would destroy the signal.
    """
    low, high = quantiles(survey.bands[:, -2:], _SHARES).swapaxes(0, 1)
    low /= -np.log1p(np.negative(_SHARES))
    is_red: Array = (low[:, 1] > 2 * high[:, 1]) & (low.max(axis=1) < 1.4 * low.min(axis=1))
    return is_red
