"""Writes a SYNTHETIC sweep of two architectures: no time in it was measured, and it serves only tests.

In this make-believe, large pointwise stages run best with the second candidate on waves of 64, and with
the third on waves of 32. Small ones run best with the first.
"""

import json
import sys
from pathlib import Path

FEATURES = [
    "compute_units",
    "last_level_bytes",
    "wave_size",
    "clock_mhz",
    "bytes_per_unit",
    "block_waves",
    "run_bytes",
]
CANDIDATES = [(4, 16), (8, 16), (4, 4)]
LARGE_BYTES_PER_UNIT = 50_000

lines: list[dict[str, object]] = []
for arch, wave_size, clock_mhz, best_when_large in (("gfx942", 64, 2100, 1), ("sm_90", 32, 1980, 2)):
    lines.append(
        {"wavekit_sweep": 1, "arch": arch, "product": "made up", "synthetic": True, "features": FEATURES}
    )
    for i in range(140):
        size = 1000 * (i + 1)
        best = best_when_large if size > LARGE_BYTES_PER_UNIT else 0
        candidates = [
            {
                "config": f"pointwise:{rank}",
                "ns": 100 if rank == best else 150,
                "scratch_bytes": 0,
                "features": [100, 10**7, wave_size, clock_mhz if i % 2 else None, size, *settings],
            }
            for rank, settings in enumerate(CANDIDATES)
        ]
        lines.append(
            {"family": f"synthetic/{i % 7}", "problem": [], "options": None, "candidates": candidates}
        )
Path(sys.argv[1]).write_text("".join(json.dumps(line) + "\n" for line in lines))
