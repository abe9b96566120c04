"""Write the arch dam example's synthetic terrain: a gorge with its riverbed at 500 m, narrowest at the dam."""

from pathlib import Path

import numpy as np

CELL = 5.0


def elevation(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    bed = np.interp(x, [-300, -10, 40, 300], [504, 500, 500, 497])
    bend = 30 * np.sin(np.clip(-x - 30, 0, None) / 130) ** 2 - 22 * np.sin(np.clip(x - 70, 0, None) / 110) ** 2
    opening = 1 + 0.7 * (1 - np.exp(-(((x - 25) / np.where(x < 25, 190, 260)) ** 2)))
    bank = np.maximum(abs(y - bend) / opening - 12, 0)
    height = np.where(y > bend, 135.0, 125.0)
    scale = 74 / (-np.log(1 - 90 / height)) ** (1 / 1.4)
    spurs = 6 * np.sin((x - 25) / 45 + np.where(y > bend, 0, np.pi)) + 2 * np.sin((x - 25) / 19) * np.cos(y / 55)
    return bed + height * (1 - np.exp(-((bank / scale) ** 1.4))) + spurs * np.minimum(bank / 130, 1) ** 2 + 0.04 * bank


if __name__ == "__main__":
    x, y = np.arange(-280, 301, CELL), np.arange(280, -281, -CELL)
    header = f"ncols {len(x)}\nnrows {len(y)}\nxllcenter {x[0]:g}\nyllcenter {y[-1]:g}\ncellsize {CELL:g}"
    path = Path(__file__).parent / "arch-dam" / "terrain.asc"
    np.savetxt(path, elevation(x, y[:, None]), fmt="%.1f", header=header, comments="")
