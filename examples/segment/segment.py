"""Draws a dim, tinted and noisy landscape, and has the tool normalise it and pick each pixel's class."""

import argparse
import random
import shlex
import statistics
import struct
import subprocess
import sys
from math import hypot, sin
from pathlib import Path

HEIGHT, WIDTH = 120, 192
CLASSES = [  # name, symbol, colour in daylight
    ("sky", ".", (130, 185, 245)),
    ("sun", "O", (255, 220, 60)),
    ("hill", "#", (60, 140, 55)),
    ("lake", "~", (20, 60, 160)),
]
TINT, NOISE = (0.45, 0.3, 0.25), 3.0


def true_class(row: int, column: int) -> int:
    if row > 96:
        return 3
    if row > 68 + 16 * sin(column / 19):
        return 2
    return 1 if hypot(row - 28, column - 148) < 20 else 0


def save(path: Path, dtype: str, shape: tuple[int, ...], data: bytes) -> None:
    """As numpy.save would."""
    header = f"{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}}}".ljust(117) + "\n"
    path.write_bytes(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data)


def write_inputs(folder: Path, truth: list[int]) -> None:
    """The classes' colours are those of daylight, normalised: they know nothing of the tint."""
    noise = random.Random(1)
    channels = [[CLASSES[k][2][c] for k in truth] for c in range(3)]
    pixels = (
        20 + channels[c][i] * TINT[c] + noise.gauss(0, NOISE) for i in range(len(truth)) for c in range(3)
    )
    save(folder / "image.npy", "|u1", (HEIGHT, WIDTH, 1, 3), bytes(round(value) for value in pixels))

    spreads = [statistics.NormalDist.from_samples(channel) for channel in channels]
    colours = [spreads[c].zscore(colour[c]) for _, _, colour in CLASSES for c in range(3)]
    save(folder / "colours.npy", "<f4", (len(CLASSES), 3), struct.pack(f"<{len(colours)}f", *colours))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the path of wavekit")
    parser.add_argument("folder", type=Path, help="where the .npy files go")
    given = parser.parse_args()

    truth = [true_class(row, column) for row in range(HEIGHT) for column in range(WIDTH)]
    given.folder.mkdir(parents=True, exist_ok=True)
    write_inputs(given.folder, truth)

    program = Path(__file__).resolve().with_name("segment.wk")
    tensors = ["image=image.npy", "colours=colours.npy", "label=label.npy:u8"]
    arguments = ["run", "--plan", f"@{program}", *tensors]
    print(f"\n{program.read_text()}\n$ wavekit {shlex.join(arguments)}", flush=True)
    if subprocess.run([given.tool.resolve(), *arguments], cwd=given.folder, check=False).returncode:
        return 1

    labels = (given.folder / "label.npy").read_bytes()[-len(truth) :]
    print()
    for row in range(0, HEIGHT, 6):
        print("".join(CLASSES[k][1] for k in labels[row * WIDTH : (row + 1) * WIDTH : 3]))
    print(*(f"{symbol} {name} {labels.count(k)}" for k, (name, symbol, _) in enumerate(CLASSES)), sep="   ")
    right = sum(got == wanted for got, wanted in zip(labels, truth, strict=True))
    print(f"{right} of {len(truth)} pixels have the class that they were drawn with")
    return 0 if right >= 0.999 * len(truth) else 1


if __name__ == "__main__":
    sys.exit(main())
