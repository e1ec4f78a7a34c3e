"""Fitting the judges of the noise model: what each choice would cost, and the best weights."""
