"""Stein's unbiased risk estimate and the James–Stein estimators, as pure mathematics."""
