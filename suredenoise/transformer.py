"""Denoising as a step of a scikit-learn pipeline."""

from typing import Any, Literal, Self

import numpy as np

from suredenoise.api import analyze, denoise
from suredenoise.core.arrays import Array
from suredenoise.core.layout import SHORTEST_AXIS
from suredenoise.engine.arguments import check
from suredenoise.methods import Method
from suredenoise.methods.joint.prior import Prior
from suredenoise.noise import NoiseModel

try:
    from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted, validate_data

    class _Transformer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
        pass

except ImportError:  # The name must still load, for `from suredenoise import *`.

    class _Transformer:  # type: ignore[no-redef]
        def __new__(cls, *_: Any, **__: Any) -> Self:
            raise ImportError("Denoiser needs scikit-learn 1.6 or later; run `pip install scikit-learn`")


class Denoiser(_Transformer):
    """A scikit-learn transformer for a signal in each row. Rows that are given together never mix.

    Parameters
    ----------
    method
        As for `denoise`. With ``"best"``, `fit` picks it.
    joint
        Let `fit` learn the noise and the components that the training rows share. `transform` then projects
        each row on those, and keeps what the row has of its own.
    sigma
        One standard deviation for all rows, or `None` to estimate it.
    noise, wavelet, levels, mode, shifts, workers
        As for `denoise`. With ``wavelet="auto"``, `fit` picks it.

    Attributes
    ----------
    method_ : str or Method
        The method in use.
    components_ : ndarray of shape (components, features)
        The shared components, of unit norm. There are none without `joint`, or if the rows did better apart.

    Examples
    --------
    >>> import numpy as np, suredenoise as sd
    >>> rng = np.random.default_rng(0)
    >>> clean = rng.normal(size=(200, 1)) * np.sin(np.linspace(0, 40, 500) ** 1.5)
    >>> noisy = rng.normal(clean)
    >>> denoiser = sd.Denoiser(joint=True).fit(noisy[:150])
    >>> bool(np.std(denoiser.transform(noisy[150:]) - clean[150:]) < 0.2)
    True
    """

    def __init__(
        self,
        method: str | Method = "sureshrink",
        *,
        joint: bool = False,
        sigma: float | None = None,
        noise: str | NoiseModel = "auto",
        wavelet: Any = None,
        levels: int | None = None,
        mode: str | None = None,
        shifts: int | Literal["all"] = 1,
        workers: int | None = None,
    ) -> None:
        self.method, self.joint, self.sigma, self.noise = method, joint, sigma, noise
        self.wavelet, self.levels, self.mode, self.shifts, self.workers = (
            wavelet,
            levels,
            mode,
            shifts,
            workers,
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Settle what must be the same for all rows. `y` is ignored."""
        rows = self._rows(X, reset=True)
        if np.ndim(self.sigma):  # type: ignore[arg-type]
            raise ValueError("sigma must be one number or None, since it serves rows that are yet to come")
        options = self.get_params() | {"axes": 1}
        self.method_, joint = options.pop("method"), options.pop("joint")
        call = check(np.zeros((2, rows.shape[1])), self.method_, **options, joint=joint)
        self._options: dict[str, Any] = options
        self._prior, joint = None, joint and len(rows) > 1
        self.components_ = np.zeros((0, rows.shape[1]))
        if rows.shape[1] < SHORTEST_AXIS or not (joint or call.picks_method or call.picks_wavelet):
            return self
        result = analyze(rows, self.method_, **options, joint=joint)
        if call.picks_method:
            self.method_ = result.method
        if call.picks_wavelet:
            options.update(wavelet=result.wavelet, levels=result.levels or self.levels)
        if result.joint in ("whole", "windows") and np.any(result.noise.sigma):
            sigma = result.noise.sigma if result.noise.kind == "white" else None
            rank = result.components if result.joint == "whole" else None
            self._prior = Prior.learnt(rows.astype(float), result.data.astype(float), sigma, rank)
            components = self._prior.basis[1:] * self._prior.levels
            self.components_ = components / np.linalg.norm(components, axis=1, keepdims=True)
            if sigma is not None and self._prior.is_steady:
                options.update(sigma=self._prior.levels[0])
        return self

    def transform(self, X: Any) -> Array:
        """The denoised rows. NaN stays where it is."""
        check_is_fitted(self)
        rows = self._rows(X, reset=False)
        if rows.shape[1] < SHORTEST_AXIS:
            return rows.copy()

        def apart(signals: Array) -> Any:
            return denoise(signals, self.method_, **self._options)

        denoised: Array = self._prior.denoised(rows, apart) if self._prior else apart(rows)
        return denoised.astype(rows.dtype, copy=False)

    def _rows(self, X: Any, reset: bool) -> Array:
        rows: Array = validate_data(
            self, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite="allow-nan"
        )
        return rows
