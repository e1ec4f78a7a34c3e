"""Stein's unbiased risk estimate and the James–Stein estimators, as pure mathematics.

Throughout, X ~ N(θ, σ²I) in p dimensions. `sure` and `james_stein_sure` estimate the error per sample from
data. The exact risks are totals over the p coordinates at unit noise, so that X itself has the risk p.
"""

from suredenoise.stein.exact import (
    bayes_risk,
    grand_mean_risk,
    james_stein_risk,
    james_stein_risk_bound,
    oracle_risk,
)
from suredenoise.stein.matrix import efron_morris, efron_morris_sure
from suredenoise.stein.shrinkage import estimate_shrinkage, james_stein, james_stein_sure
from suredenoise.stein.unbiased import RiskEstimate, sure

__all__ = [
    "RiskEstimate",
    "bayes_risk",
    "efron_morris",
    "efron_morris_sure",
    "estimate_shrinkage",
    "grand_mean_risk",
    "james_stein",
    "james_stein_risk",
    "james_stein_risk_bound",
    "james_stein_sure",
    "oracle_risk",
    "sure",
]
