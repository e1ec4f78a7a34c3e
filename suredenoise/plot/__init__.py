"""Figures of results and comparisons.

They are Matplotlib figures that pyplot knows nothing of. Save one with ``savefig``, end a notebook's cell
with it, or hand it to pyplot with ``plt.figure(figure)``.
"""

from suredenoise.plot.comparisons import comparison
from suredenoise.plot.results import result

__all__ = ["comparison", "result"]
