"""Trains the picker on sweeps, writes it as C, and prints how it does on held-out shape families."""

import argparse
import sys
from pathlib import Path

import emit
import numpy as np
import sweeps
from ranker import Verdict, fit, geometric_mean, judge, slowed

HERE = Path(__file__).resolve().parent
MODEL = HERE.parents[1] / "lib/choose/model.c"
VECTORS = HERE.parents[1] / "tests/host/choose/vectors.inc"


def report(verdict: Verdict) -> str:
    lines = [
        "| Held out | Problems | Rules: mean | 5th percentile | Model: mean | 5th percentile "
        "| Faster | Slower |",
        "|---|--:|--:|--:|--:|--:|--:|--:|",
    ]
    groups = [
        {
            p.arch,
            f"{p.arch} {p.family.partition('/')[0]}",
            f"{p.arch}, {'past' if p.is_large else 'within'} the cache",
        }
        for p in verdict.problems
    ]
    for group in sorted(set().union(*groups)):
        among = np.array([group in own for own in groups])
        rule, model = verdict.by_rule[among], verdict.by_model[among]
        cells = [f"{geometric_mean(shares):.1%} | {np.percentile(shares, 5):.1%}" for shares in (rule, model)]
        changes = f"{slowed(rule, model).sum()} | {slowed(model, rule).sum()}"
        lines.append(f"| {group} | {among.sum()} | {' | '.join(cells)} | {changes} |")
    default = "on by default" if verdict.beats_the_rules else "off by default, as it does not safely win"
    margins = f"{verdict.margin}, or {verdict.large_margin} past the cache"
    return "\n".join([*lines, f"\nThe model's margin is {margins}, and it is {default}."])


def train(paths: list[Path], model: Path, vectors: Path) -> None:
    problems = [problem for path in paths for problem in sweeps.read(path)]
    if any(p.synthetic for p in problems) and (model.resolve() == MODEL or vectors.resolve() == VECTORS):
        raise ValueError("a sweep is synthetic or emulated, so it cannot train the library's own model")
    verdict = judge(problems)
    ranker = fit(problems)
    model.write_text(emit.model(ranker, problems, verdict))
    vectors.write_text(emit.vectors(ranker, problems))
    print(report(verdict))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", nargs="*", type=Path, help="default: all in gen/picker/data")
    parser.add_argument("--model", type=Path, default=MODEL)
    parser.add_argument("--vectors", type=Path, default=VECTORS)
    given = parser.parse_args()
    try:
        train(given.sweeps or sorted((HERE / "data").glob("*.jsonl*")), given.model, given.vectors)
    except (ValueError, OSError, EOFError) as error:
        sys.exit(f"train.py: {error}")


if __name__ == "__main__":
    main()
