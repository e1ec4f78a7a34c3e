"""Denoise an image, keeping its depth and metadata: python scripts/denoise_image.py INPUT OUTPUT"""

import sys

import suredenoise as sd

source, target = sys.argv[1:]
record = sd.io.read(source)
result = sd.analyze(record.data)
sd.io.write(target, record.with_data(result.data))

print(f"Noise: {result.noise.describe()}")
print(f"Error left: about {result.risk**0.5:.3g} rms")
