"""The denoising methods. A new one is a module and a line in `METHODS`."""

from suredenoise.methods.base import Fit, Method, Removal, Setting
from suredenoise.methods.blend.method import Blend
from suredenoise.methods.patches import NonLocal
from suredenoise.methods.rules.bayesshrink import BayesShrink
from suredenoise.methods.rules.ebayes import EBayes
from suredenoise.methods.rules.fdr import FDR
from suredenoise.methods.rules.james_stein import JamesStein
from suredenoise.methods.rules.minimax import Minimax
from suredenoise.methods.rules.sureshrink import SureShrink
from suredenoise.methods.rules.universal import Universal

METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (SureShrink, JamesStein, Blend, NonLocal, Universal, Minimax, BayesShrink, EBayes, FDR)
}
BEST = "best"
"""Stands for whichever of `METHODS` has the least estimated error."""


def find_method(method: object) -> Method:
    """The method object for a name, or the object itself."""
    if isinstance(method, Method):
        return method
    if isinstance(method, str) and method in METHODS:
        return METHODS[method]()
    error = ValueError if isinstance(method, str) else TypeError
    names = ", ".join([*METHODS, BEST])
    raise error(f"unknown method {method!r}: use one of {names}, or an object such as SureShrink()")


__all__ = ["BEST", "METHODS", "Fit", "Method", "Removal", "Setting", "find_method"]
