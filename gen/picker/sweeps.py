"""Reads the files that `wavekit sweep` writes."""

import gzip
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

VERSION = 1
MOST_TRIES = 4  # as in lib/plan/variant.c

# Those that the library has today; an older sweep may have others.
FEATURES = set(
    re.findall(r"\bX\((\w+)\)", (Path(__file__).resolve().parents[2] / "lib/choose/features.h").read_text())
)


@dataclass(frozen=True)
class Candidate:
    config: str
    ns: float
    spills: bool
    features: dict[str, float]  # one that is missing is not there

    @property
    def algorithm(self) -> str:
        return self.config.partition(":")[0]


@dataclass(frozen=True)
class Problem:
    arch: str
    product: str
    synthetic: bool
    partial: bool  # its candidates are not the list that the library makes, so it trains but does not judge
    family: str
    words: list[str]
    candidates: list[Candidate]  # in the rules' order

    @property
    def is_large(self) -> bool:
        """It moves more than the last-level cache holds."""
        features = self.candidates[0].features
        return features["bytes_per_unit"] * features["compute_units"] > features["last_level_bytes"]

    def share_of_best(self, picked: int) -> float:
        """Of the plan that results: the planner gives up a kernel that spills for the next by rule."""
        tried = [self.candidates[picked], *(c for i, c in enumerate(self.candidates) if i != picked)]
        taken = next((c for c in tried[:MOST_TRIES] if not c.spills), tried[0])
        return min(c.ns for c in self.candidates) / taken.ns


def parse_problem(header: dict[str, Any], line: dict[str, Any]) -> Problem:
    candidates = []
    for row in line["candidates"]:
        if not 0 < row["ns"] < math.inf:
            raise ValueError(f"{row['config']} has the time {row['ns']}")
        named = zip(header["features"], row["features"], strict=True)
        features = {name: value for name, value in named if value is not None and name in FEATURES}
        candidates.append(Candidate(row["config"], row["ns"], row["scratch_bytes"] > 0, features))
    return Problem(
        header["arch"],
        header["product"],
        header["synthetic"],
        header.get("partial", False),
        line["family"],
        line["problem"],
        candidates,
    )


def read(path: Path) -> Iterator[Problem]:
    """Files may be joined end to end. Problems with options, or with nothing to choose from, are left out."""
    header: dict[str, Any] = {}
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig") as file:
        for number, text in enumerate(file, 1):
            if not text.strip():
                continue
            try:
                line = json.loads(text)
                if "wavekit_sweep" in line:
                    header = line
                if header.get("wavekit_sweep") != VERSION:
                    raise ValueError(f"expected the heading of a sweep of version {VERSION}")
                if line is not header and not line["options"] and len(line["candidates"]) > 1:
                    yield parse_problem(header, line)
            except (ValueError, KeyError, TypeError) as error:
                raise ValueError(f"{path}, line {number}: {error!r}") from error
