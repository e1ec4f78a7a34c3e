"""What a fit tells the caller, in words that suit both the library and the command."""

NOISE_FREE = "No noise was found where the data is constant, smooth or drawn, so that was left as it is."
QUANTISED = "The noise is below one quantisation step, so the steps themselves were treated as noise."
TRY_COLORED = (
    "Only the white floor was taken for noise, and there is more power at lower frequencies throughout. "
    "If that is correlated noise and not content, set noise to 'colored'."
)
TEXTURED = (
    "Texture could not be told from noise, so only the white floor was taken for noise. "
    "If the noise is correlated, set noise to 'colored', or measure it on a quiet region."
)
EVEN = "The noise does not follow the intensity, so no gain was fitted."
