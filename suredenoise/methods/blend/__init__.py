"""A weighted mix of several shift-invariant estimates."""

from suredenoise.methods.blend.method import Blend

__all__ = ["Blend"]
