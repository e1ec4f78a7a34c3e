"""Denoising related items together: shrinkage across the items, and the chosen method along them."""

from suredenoise.methods.joint.gaps import filled_together
from suredenoise.methods.joint.method import Joint
from suredenoise.methods.joint.noise import pooled_noise

__all__ = ["Joint", "filled_together", "pooled_noise"]
