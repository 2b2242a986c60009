"""Write fabrics/: twelve invented swatches of three kinds, each turned and lit differently."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

SIDE = 64
COLOURS = {"cord": (150, 100, 55), "felt": (80, 135, 90), "gingham": (80, 115, 185)}

folder = Path(__file__).with_name("fabrics")
folder.mkdir(exist_ok=True)
random = np.random.default_rng(0)
y, x = np.mgrid[:SIDE, :SIDE]
for kind, colour in COLOURS.items():
    for number, exposure in enumerate((0.55, 0.75, 0.95, 1.15), 1):
        angle, pitch = random.uniform(0, np.pi), random.uniform(0.55, 0.7)
        along = pitch * (x * np.cos(angle) + y * np.sin(angle))
        across = pitch * (y * np.cos(angle) - x * np.sin(angle))
        fibres = gaussian_filter(random.normal(size=x.shape), 1)
        weave = {
            "cord": np.sin(along),
            "felt": 2 * fibres,
            "gingham": (np.tanh(3 * np.sin(along / 2)) + np.tanh(3 * np.sin(across / 2))) / 2,
        }[kind]
        light = exposure * (1 + random.uniform(-0.4, 0.4) * (x / SIDE - 0.5))
        dye = np.array(colour) * random.normal(1, 0.03, 3)
        pixels = (light * (1 + 0.25 * weave + 0.1 * fibres))[..., None] * dye
        swatch = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
        swatch.save(folder / f"{kind}_{number}.jpg", quality=90)
