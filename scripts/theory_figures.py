"""The two figures of docs/theory.md, which make_figures.py saves."""

import numpy as np

from suredenoise import stein
from suredenoise.plot.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, new_figure, style


def risk_figure(draws=40_000):
    """James–Stein's exact risk over p, with the simulated risk of the positive part at p = 10."""
    figure = new_figure(7.5, 4.4)
    axes = figure.subplots()
    axes.axhline(1, color=GREY, linestyle="--", label="X itself")
    norms = np.linspace(0, 12, 121)
    for p, colour in {3: PURPLE, 5: GREEN, 10: BLUE, 30: ORANGE}.items():
        axes.plot(norms, stein.james_stein_risk(p, norms) / p, color=colour, label=f"p = {p}, exact")

    p, rng, norms = 10, np.random.default_rng(0), np.arange(0, 12.1, 0.5)
    risks = []
    for norm in norms:
        theta = np.full(p, norm / np.sqrt(p))
        risks.append(np.mean((stein.james_stein(rng.normal(theta, 1, (draws, p)), axis=1) - theta) ** 2))
    label = f"p = 10, positive part ({draws:,} draws a point)"
    axes.plot(
        norms, risks, "o", color=BLUE, markerfacecolor="white", markersize=5, clip_on=False, label=label
    )
    axes.set(xlim=(0, 12), ylim=(0, 1.05))
    style(axes, "James–Stein has less risk than X at every θ", "‖θ‖, in noise levels", "Risk / p")
    axes.legend(loc="lower right", frameon=False, fontsize=9)
    return figure


def shrinkage_figure(seed=1):
    """One draw with p = 30 and θ = 2 + 0.8ξ: three estimates against the true means."""
    rng = np.random.default_rng(seed)
    theta = 2 + 0.8 * rng.standard_normal(30)
    x = rng.normal(theta)
    estimates = {
        "Raw values": (x, GREY),
        "Shrunk toward 0": (stein.james_stein(x), ORANGE),
        "Shrunk toward the mean": (stein.james_stein(x, target="mean"), BLUE),
    }
    figure = new_figure(10, 3.7)
    panels = figure.subplots(1, 3, sharex=True, sharey=True)
    for axes, (name, (estimate, colour)) in zip(panels, estimates.items(), strict=True):
        axes.axline((2, 2), slope=1, color=INK, linewidth=0.8)
        axes.vlines(theta, theta, estimate, color=colour, linewidth=0.8, alpha=0.5)
        axes.plot(theta, estimate, "o", color=colour, markersize=5)
        loss = np.sum((estimate - theta) ** 2)
        style(axes, f"{name}: loss {loss:.1f}", "True mean θ", "Estimate" if axes is panels[0] else "")
    return figure
