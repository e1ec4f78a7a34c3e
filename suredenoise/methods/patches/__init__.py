"""Shrinkage across groups of similar patches. Numba is imported only when the method runs."""

from suredenoise.methods.patches.method import NonLocal

__all__ = ["NonLocal"]
