"""Write the mountain tunnel's synthetic terrain: a ridge between two valleys, with a gully down each flank."""

from pathlib import Path

import numpy as np

CELL = 40.0


def elevation(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    floor = np.interp(x, [200, 3800], [600, 640]) + 0.012 * y
    crest = 2000 + 180 * np.sin(y / 700)
    across = np.clip(np.where(x < crest, (x - 200) / (crest - 200), (3800 - x) / (3800 - crest)), -0.12, 1)
    ridge = (400 + 50 * np.cos((y - 300) / 420)) * np.sin(np.pi / 2 * abs(across)) ** 1.25
    west = np.exp(-(((y + 520 + 0.12 * (x - 1000)) / 260) ** 2) - ((x - 1050) / 650) ** 2)
    east = np.exp(-(((y - 640 + 0.1 * (x - 3000)) / 280) ** 2) - ((x - 2950) / 650) ** 2)
    spurs = 0.05 * np.sin(x / 210 + y / 330) * np.cos(y / 240)
    return floor + ridge * (1 - 0.55 * west - 0.6 * east + spurs)


if __name__ == "__main__":
    x, y = np.arange(0, 4001, CELL), np.arange(1400, -1401, -CELL)
    header = f"ncols {len(x)}\nnrows {len(y)}\nxllcenter {x[0]:g}\nyllcenter {y[-1]:g}\ncellsize {CELL:g}"
    path = Path(__file__).parent / "mountain-tunnel" / "terrain.asc"
    np.savetxt(path, elevation(x, y[:, None]), fmt="%.1f", header=header, comments="")
