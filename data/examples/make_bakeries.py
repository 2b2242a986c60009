"""Write bakeries.csv: invented data, 60 loaves from each of 21 bakeries of three kinds.

Factories hold the recipe tight. Craft bakeries prove wet dough for long, and vary more. Mixed
bakeries make both breads, so their distributions have two peaks. The oven is alike everywhere.
A loaf's volume rises with protein, water and proving time.
"""

from pathlib import Path

import numpy as np
import pandas as pd

LOAVES = 60
# Each bakery's share of craft loaves.
BAKERIES = {
    **dict.fromkeys(["Airport", "Bypass", "Canal", "Depot", "Estate", "Foundry", "Gasworks"], 0),
    **dict.fromkeys(["Harbour", "Island", "Junction", "Kiln", "Library", "Market", "North"], 0.5),
    **dict.fromkeys(["Orchard", "Priory", "Quay", "River", "Spring", "Tower", "Valley"], 1),
}
# Protein, water and proving time: their means, and their standard deviations between loaves.
FACTORY = np.array([[11.2, 60, 2.0], [0.25, 1.0, 0.2]])
CRAFT = np.array([[12.8, 74, 9.0], [0.5, 2.5, 1.4]])

random = np.random.default_rng(0)
batches = []
for bakery, share in sorted(BAKERIES.items()):
    is_craft = random.random(LOAVES) < share
    mean, spread = np.where(is_craft[:, None], CRAFT[:, None], FACTORY[:, None])
    habit = random.normal(0, 0.8, 3)
    protein, water, proving = (mean + spread * (habit + random.normal(size=(LOAVES, 3)))).T
    volume = 1500 + 110 * (protein - 11) + 12 * (water - 60) + 25 * proving
    loaves = {
        "bakery": bakery,
        "protein_pct": protein.round(1),
        "water_pct": water.round(1),
        "proving_hours": proving.round(1),
        "oven_celsius": random.normal(random.normal(230, 2), 8, LOAVES).round().astype(int),
        "loaf_volume_ml": random.normal(volume, 35).round().astype(int),
    }
    batches.append(pd.DataFrame(loaves))
pd.concat(batches).to_csv(
    Path(__file__).with_name("bakeries.csv"), index=False, lineterminator="\n"
)
