"""Draws each job's share of copy speed beside its best peer's, as an SVG, from the table in a Markdown page.

The table is the one whose columns are Job, Copy, wavekit, Best peer and more, with times in microseconds.
"""

import argparse
from pathlib import Path

from plot import COLOURS, text

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 210, 720, 44, 20
FULL_SCALE = 1.2  # a job that only reads can pass the copy


def read_jobs(page: Path) -> list[tuple[str, float, float]]:
    lines = page.read_text(encoding="utf-8").splitlines()
    first = next(i for i, line in enumerate(lines) if line.startswith("| Job | Copy |")) + 2
    jobs = []
    for line in lines[first:]:
        if not line.startswith("|"):
            break
        name, copy, own, peer = (cell.strip() for cell in line.split("|")[1:5])
        jobs.append((name, float(copy) / float(own), float(copy) / float(peer)))
    return jobs


def across(share: float) -> float:
    return LEFT + share / FULL_SCALE * (RIGHT - LEFT)


def bar(y: float, share: float, colour: str) -> str:
    return f'<rect x="{LEFT}" y="{y:.0f}" width="{across(share) - LEFT:.0f}" height="7" fill="{colour}"/>'


def draw(jobs: list[tuple[str, float, float]]) -> str:
    own_colour, peer_colour, bottom = COLOURS[0], COLOURS[-1], TOP + ROW * len(jobs)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 8}"',
        ' font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 16, "wavekit", "start", own_colour),
        text(LEFT + 60, 16, "best peer", "start", peer_colour),
        text(RIGHT, 16, "share of copy speed", "end"),
    ]
    for percent in range(0, 101, 25):
        x = across(percent / 100)
        parts.append(
            f'<path d="M{x:.0f} {TOP - 4}V{bottom}" stroke="#ddd"/>' + text(x, TOP - 8, f"{percent}%")
        )
    for row, (name, own, peer) in enumerate(jobs):
        y = TOP + ROW * row
        parts.append(
            text(LEFT - 8, y + 12, name, "end") + bar(y, own, own_colour) + bar(y + 8, peer, peer_colour)
        )
    return "\n".join([*parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path, help="docs/performance.md")
    print(draw(read_jobs(parser.parse_args().page)))


if __name__ == "__main__":
    main()
