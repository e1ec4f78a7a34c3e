"""The losses, and gradient descent on them."""

import numpy as np
import torch
from torch.nn import functional

from fitting.examples import DEPTHS, LOG_RATIOS, WAVELETS
from suredenoise.noise import choice
from suredenoise.noise.blocks import SIDE, waves
from suredenoise.noise.evidence import ANCHORS, groups
from suredenoise.noise.judge import MOST_DEVIATIONS
from suredenoise.noise.spectrum import responses
from suredenoise.transform import Transform, find_wavelet

HARM = 5
"""How many times more a loss counts than the same gain forgone."""
QUANTILES = torch.tensor([0.025, 0.5, 0.975])

_SHAPE_PRICES = torch.tensor([0, 0.008, 0.016, 0.024, 0.03, 0.026])
"""What each shape must save in deviance to be worth its complexity."""
_ERROR_QUANTILES = torch.tensor([0.005, 0.58, 0.955])
"""Errors have a long upper tail. The middle stands for their mean; the interval is the short one of 95%."""
_SHAPE_TIE = 0.012
_COLOUR_PRICE = 0.06
"""In decibels."""
_SCREEN_PRICE = 0.1
"""How many decibels the time of a full fit is worth. That fit is not free of error either."""


def train(examples, outputs, loss, widths, epochs, dropout=0.05, decay=0.05):
    """The arrays of a `Judge`. A twentieth of the examples is only used to report the loss."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    data = {name: torch.tensor(np.asarray(values, "f4")) for name, values in examples.items()}
    # Runs are held out together, since the channels of a case follow each other.
    order = torch.argsort(torch.arange(len(data["evidence"])) // 30 % 20, stable=True)
    data = {name: values[order] for name, values in data.items()}
    centre, spread = data["evidence"].mean(0), data["evidence"].std(0) + 0.01
    data["x"] = ((data["evidence"] - centre) / spread).clamp(-MOST_DEVIATIONS, MOST_DEVIATIONS)
    sizes = (len(centre), *widths, outputs)
    first, second, last = (torch.nn.Linear(*sizes[at : at + 2]) for at in range(3))
    direct = torch.nn.Linear(sizes[0], outputs, bias=False)
    torch.nn.init.zeros_(direct.weight)

    def forward(x, training):
        hidden = functional.dropout(first(x).relu(), dropout, training)
        return last(second(hidden).relu()) + direct(x)

    layers, count, batch = torch.nn.ModuleList([first, second, last, direct]), len(data["x"]) * 19 // 20, 256
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=epochs * -(-count // batch))
    for _ in range(epochs):
        for index in torch.randperm(count).split(batch):
            part = {name: values[index] for name, values in data.items()}
            optimiser.zero_grad()
            loss(forward(part["x"], True), part)[0].backward()
            torch.nn.utils.clip_grad_norm_(layers.parameters(), 1)
            optimiser.step()
            schedule.step()
    with torch.no_grad():
        for label, index in (("fitted", slice(count)), ("held out", slice(count, None))):
            part = {name: values[index] for name, values in data.items()}
            scores = loss(forward(part["x"], False), part)[1]
            print(f"  {label:9}", ", ".join(f"{name} {float(score):.3f}" for name, score in scores.items()))
        arrays = {"first": first.weight.T, "first_bias": first.bias, "second": second.weight.T}
        arrays |= {
            "second_bias": second.bias,
            "last": last.weight.T,
            "direct": direct.weight.T,
            "bias": last.bias,
        }
        small = {name: values.half().numpy() for name, values in arrays.items()}
        return small | {"centre": centre.numpy(), "spread": spread.numpy()}


def level_loss(scores, part):
    """The expected cost of the odds, with a pull toward each example's own best answer."""
    costs = part["costs"] + _SHAPE_PRICES
    costs = (costs - costs.min(1, keepdim=True).values).clamp(max=1.5)
    logs = scores.log_softmax(1)
    surprise = -((-costs / _SHAPE_TIE).softmax(1) * logs).sum(1)
    total = (logs.exp() * costs).sum(1) + (0.02 + 0.15 * costs.mean(1)) * surprise
    regret = costs.gather(1, scores.argmax(1, keepdim=True))
    return total.mean(), {"regret": regret.mean(), "over 0.1": (regret > 0.1).float().mean()}


def pinball(predicted, truth, shares=QUANTILES):
    miss = truth[:, None] - predicted
    return torch.maximum(shares * miss, (shares - 1) * miss).sum(1)


def screen_loss(output, part):
    odds, advantage = output[:, 0], _SCREEN_PRICE - part["cost"]
    is_plain = odds > 0
    total = 10 * _question(odds, advantage.clamp(min=-1.5), 0) + odds.detach().sigmoid() * pinball(
        output[:, 1:], part["miss"].clamp(-2, 2)
    )
    scores = {"plain": is_plain.float().mean(), "could be": (advantage > 0).float().mean()}
    return total.mean(), scores | {"dB lost there": part["cost"][is_plain].clamp(max=5).mean()}


def error_loss(points, part):
    miss = part["miss"].clamp(-8, 8)
    held = (points[:, 0] < miss) & (miss < points[:, 2])
    scores = {"held": held.float().mean(), "misled": (miss > points[:, 2] + np.log(2)).float().mean()}
    scores |= {"dB to the top": 4.343 * (points[:, 2] - points[:, 1]).median()}
    return pinball(points, miss, _ERROR_QUANTILES).mean(), scores | {
        "dB off": 4.343 * (points[:, 1] - miss).abs().median()
    }


def _passed():
    """How much of each knot's power reaches each wavelet band, and each group of a block's frequencies."""
    transform = Transform(find_wavelet(WAVELETS[2]), (DEPTHS[2],) * 2)
    along, in_block = responses(transform.filter_banks[0], 2), responses(waves(SIDE), 2)
    bands = np.array([np.kron(*along[list(band.filters)]) for band in transform.bands])
    return (
        torch.tensor(x.T, dtype=torch.float32) for x in (bands, groups(2)[:-2] @ np.kron(in_block, in_block))
    )


def _cost(log_variances, part):
    """Decibels of error against the input's, with harm counting more."""
    place = ((log_variances - part["bands"] - LOG_RATIOS[0]) * 4).clamp(0, len(LOG_RATIOS) - 1.001)
    below = place.detach().floor()
    ends = (part["errors"].gather(2, below.long()[..., None] + step)[..., 0] for step in (0, 1))
    decibels = 10 * torch.log10(torch.lerp(*ends, place - below).sum(1) + part["rest"])
    # A wreck is a wreck: past a few decibels it counts less, so that rare ones do not drown the rest.
    return decibels.clamp(max=0) + HARM * 3 * torch.log1p(decibels.clamp(min=0) / 3), decibels


def _near(a, b):
    miss = functional.huber_loss(a, b, reduction="none", delta=0.1) * 10
    return 2 * torch.log1p(miss / 2)


def _question(odds, advantage, least):
    """Logistic loss in which each example counts by what is at stake."""
    stake = advantage.abs().clamp(max=4) + least
    return stake * functional.softplus(-odds * advantage.sign())


def spectrum_loss(ndim):
    to_bands, to_groups = _passed()
    to_knots = torch.tensor(choice.to_knots(), dtype=torch.float32)

    def loss(output, part):
        attention, shift, colored_odds, noise_odds, doubt, controls = choice.parts_of(output, ndim)
        anchors = part["evidence"][:, : ANCHORS[ndim]]
        white = (attention.softmax(1) * anchors).sum(1) + shift
        cost, decibels = _cost(white[:, None], part)
        is_white, is_noisy, chosen = part["is_white"], 1 - part["is_clean"], white
        # The level as measured is kept unless there is a reason, and always under correlated noise.
        is_right = (anchors[:, 0] - part["white"]).abs() < 0.06
        target = torch.where(is_right, anchors[:, 0], part["white"])
        total = is_white * (cost + 2.5 * (0.2 + 0.8 * is_noisy) * _near(white, target))
        total = total + (0.5 - 0.35 * is_white) * _near(white, anchors[:, 0])
        if ndim == 2:
            power = (controls.clamp(-25, 15) @ to_knots).exp()
            in_bands, in_groups = (power @ to_bands).log(), (power @ to_groups).log()
            other, other_decibels = _cost(in_bands, part)
            floor = part["total"][:, None] - 4
            match = _near(torch.logaddexp(in_groups, floor), torch.logaddexp(part["powers"], floor)).mean(1)
            used = part["errors"][..., 0] > 0
            match = match + (_near(in_bands, part["bands"]) * used).sum(1) / used.sum(1).clamp(min=1)
            total = total + (1 - 0.75 * is_white) * (other + is_noisy * (1 - 0.5 * part["is_real"]) * match)
            # Under white noise, colour can only win by chance.
            advantage = (cost - other).detach()
            advantage = torch.where(is_white > 0, advantage.clamp(max=0) - 0.25, advantage - _COLOUR_PRICE)
            total = total + 0.5 * _question(colored_odds, advantage, 0.02)
            is_colored = colored_odds > 0
            cost, decibels = (
                torch.where(is_colored, other, cost),
                torch.where(is_colored, other_decibels, decibels),
            )
            chosen = torch.where(is_colored, in_groups.exp().mean(1).log(), white)
        advantage = torch.where(is_noisy > 0, 1.0, -cost.detach().clamp(min=2))
        total = total + 0.6 * _question(noise_odds, advantage, 0)
        missed = (part["total"] - chosen).detach()
        total = total + 0.5 * is_noisy * pinball(doubt, missed)
        best = 10 * torch.log10(part["errors"].min(2).values.sum(1) + part["rest"])
        decibels = decibels * (noise_odds > 0)
        noisy = is_noisy > 0
        scores = {
            "regret": (decibels - best)[noisy].mean(),
            "harmed": (decibels > 0.5)[noisy].float().mean(),
            "clean harmed": (decibels > 3)[~noisy].float().mean(),
            "left alone": (noise_odds < 0)[noisy].float().mean(),
            "miss": missed[noisy].abs().median(),
        }
        return (total * part["weight"]).mean(), scores

    return loss
