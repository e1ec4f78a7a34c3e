"""The forward transform along the last axis, by the faster of two routes through PyWavelets.

`pywt.idwt` filters two arrays into one, and is two to three times as fast as `pywt.dwt`. Given the odd and
even samples, and the filters' taps regrouped, it returns the low and high bands interleaved.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import pywt

from suredenoise.core.arrays import Array
from suredenoise.transform.wavelets import Wavelet

_WORTH_COPIES = 2**12
"""The products for one item, below which the extra calls cost more than they save."""


@lru_cache(maxsize=64)
def _regrouped(wavelet: Wavelet) -> Any:
    taps = np.array(wavelet.filters[:2]).T
    return pywt.Wavelet(filter_bank=[taps[0::2].ravel(), taps[1::2].ravel()] * 2)


def halves(x: Array, wavelet: Wavelet, mode: str, item_size: int) -> tuple[Array, Array]:
    """The same as `pywt.dwt`, to rounding. The bands may be views with gaps.

    The route goes by `item_size`, so that an item rounds alike whatever it is batched with.
    """
    length, margin = x.shape[-1], wavelet.taps - 2
    if mode != "symmetric" or length <= margin or item_size * margin < _WORTH_COPIES:
        low, high = pywt.dwt(np.ascontiguousarray(x), wavelet.native, mode)
        return low, high
    mirrored, odd = x[..., ::-1], length % 2
    before, after = mirrored[..., length - margin :], mirrored[..., : margin + odd]
    phases = np.empty((2, *x.shape[:-1], (length + odd) // 2 + margin), x.dtype)
    for start, phase in enumerate(phases):
        np.concatenate([before[..., start::2], x[..., start::2], after[..., start ^ odd :: 2]], -1, phase)
    both = pywt.idwt(phases[1], phases[0], _regrouped(wavelet), "zero")
    return both[..., 0::2], both[..., 1::2]
