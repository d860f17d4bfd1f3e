"""Draws share of copy speed against length as an SVG, from the CSV of `wavekit bench` on a sweep.

Each curve's lowest points go to standard error.
"""

import argparse
import csv
import math
import sys
from html import escape
from pathlib import Path

Curves = dict[str, list[tuple[int, float]]]

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 760, 330, 52, 740, 36, 286
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"]


def read_curves(path: Path, part: str) -> Curves:
    curves: Curves = {}
    with path.open(newline="", encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            name, _, position = row["problem"].partition("@")
            if position and part in name and row["chosen_by"] and row["check"] != "WRONG":
                curves.setdefault(name, []).append((int(position), float(row["share_of_copy"])))
    return {name: sorted(points) for name, points in curves.items()}


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#333") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def draw(curves: Curves, x_label: str) -> str:
    longest = max(n for points in curves.values() for n, _ in points)
    fifths = max(math.ceil(5 * max(share for points in curves.values() for _, share in points)), 5)

    def x(n: int) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(max(n, 1)) / math.log(max(longest, 2))

    def y(share: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * share * 5 / fifths

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"',
        'font-family="sans-serif" font-size="12">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        text((LEFT + RIGHT) / 2, HEIGHT - 8, f"Share of copy speed against {x_label}"),
    ]
    for fifth in range(fifths + 1):
        parts.append(
            f'<path d="M{LEFT} {y(fifth / 5):.0f}H{RIGHT}" stroke="{"#666" if fifth == 5 else "#ddd"}"/>'
        )
        parts.append(text(LEFT - 6, y(fifth / 5) + 4, f"{20 * fifth}%", "end"))
    for shift in range(0, longest.bit_length(), 2 if longest > 1024 else 1):
        unit = ["", "K", "M", "G"][shift // 10]
        parts.append(text(x(1 << shift), BOTTOM + 16, f"{1 << shift % 10}{unit}"))
    for i, (name, points) in enumerate(curves.items()):
        colour, line = (
            COLOURS[i % len(COLOURS)],
            " ".join(f"{x(n):.0f},{y(share):.0f}" for n, share in points),
        )
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="1.5"/>')
        parts.append(
            text(LEFT + i * (RIGHT - LEFT) / len(curves), 20, name.replace("_", " "), "start", colour)
        )
    return "\n".join([*parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path)
    parser.add_argument("--only", default="", help="curves whose names contain this")
    parser.add_argument("--x-label", default="row length")
    given = parser.parse_args()
    curves = read_curves(given.csv, given.only)
    if not curves:
        sys.exit(f"{given.csv}: no problem has a label such as {given.only or 'sum_rows'}@128")
    print(draw(curves, given.x_label))
    for name, points in curves.items():
        lowest = sorted(points, key=lambda point: point[1])[:5]
        print(f"{name}: {', '.join(f'{share:.0%} at {n}' for n, share in lowest)}", file=sys.stderr)


if __name__ == "__main__":
    main()
