"""Write the reservoir example's synthetic terrain.

The valley honours the published dimensions: a riverbed at 890 m, and 148 m from bank to bank at the crest's 982 m.
"""

from pathlib import Path

import numpy as np

CELL = 6.0


def elevation(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    bed = np.interp(x, [0, 200, 268, 450], [893, 890, 890, 887])
    bend = 14 * np.sin(np.clip(190 - x, 0, None) / 70) ** 2 - 12 * np.sin(np.clip(x - 280, 0, None) / 80) ** 2
    bank = np.maximum(abs(y - bend) - 12, 0)
    height = np.where(y > bend, 175.0, 150.0)
    scale = 62 / (-np.log(1 - 92 / height)) ** (1 / 1.3)
    spurs = np.sin((x - 204) / 48 + np.where(y > bend, 0, np.pi)) * 9 + np.sin((x - 204) / 21) * np.cos(y / 60) * 2.5
    ridge = 0.05 * np.maximum(bank - 62, 0)
    return bed + height * (1 - np.exp(-((bank / scale) ** 1.3))) + spurs * np.minimum(bank / 140, 1) + ridge


if __name__ == "__main__":
    x, y = np.arange(0, 451, CELL), np.arange(342, -487, -CELL)
    header = f"ncols {len(x)}\nnrows {len(y)}\nxllcenter {x[0]:g}\nyllcenter {y[-1]:g}\ncellsize {CELL:g}"
    path = Path(__file__).parent / "reservoir" / "terrain.asc"
    np.savetxt(path, elevation(x, y[:, None]), fmt="%.1f", header=header, comments="")
