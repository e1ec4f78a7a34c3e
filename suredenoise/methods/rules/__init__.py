"""Shrinkage rules: methods that treat each wavelet band on its own."""
