"""What a fit tells the caller, in words that suit both the library and the command."""

NOISE_FREE = "No noise was found that can be told from the signal, so that was left as it is."
QUANTISED = "The noise is below one quantisation step, so the steps themselves were treated as noise."
TRY_COLORED = (
    "Only the white floor was taken for noise, and there is steady power at lower frequencies throughout. "
    "If that is correlated noise and not content, set noise to 'colored'."
)
EVEN = "The noise does not follow the intensity, so no gain was fitted."
WILD = "Some lone samples lie far from all their neighbours. They were left as they are."
