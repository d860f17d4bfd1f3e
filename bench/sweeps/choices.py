"""Tabulates what each choice buys, from the CSV of `wavekit bench --sweep` on the sweep "choices"."""

import argparse
import csv
import re
from pathlib import Path

# A label's beginning, and the configurations that do without that choice.
WITHOUT = {"block_tile_": r"simple:", "split_": r"(?!split:|cluster:)", "block_": r".*block=1024"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path)
    with parser.parse_args().csv.open(newline="", encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["check"] != "WRONG"]
    print("| Problem | Chosen | µs | Best without | µs | Gain |\n|---|---|--:|---|--:|--:|")
    for chosen in (row for row in rows if row["chosen_by"]):
        label = chosen["problem"]
        pattern = next((pattern for start, pattern in WITHOUT.items() if label.startswith(start)), None)
        others = [
            row for row in rows if row["problem"] == label and pattern and re.match(pattern, row["config"])
        ]
        if others:
            other = min(others, key=lambda row: float(row["us"]))
            cells = [f"`{row['config']}` | {float(row['us']):.1f}" for row in (chosen, other)]
            print(f"| {label} | {' | '.join(cells)} | {float(other['us']) / float(chosen['us']):.2f}x |")


if __name__ == "__main__":
    main()
