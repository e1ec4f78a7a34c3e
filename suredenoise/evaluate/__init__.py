"""Comparing methods, scoring results and tuning other denoisers."""
