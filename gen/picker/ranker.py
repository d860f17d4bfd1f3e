"""Fits LightGBM's ranker to problems, and judges it on shape families that it has not seen."""

import math
from dataclasses import dataclass

import lightgbm
import numpy as np
from numpy.typing import NDArray
from sweeps import Problem

Floats = NDArray[np.float64]

FOLDS = 7
TREES = 200
MARGINS = [0.05, 0.1, 0.15, 0.2, 0.3, 0.45, 0.7, 1.0, 1.5, 2.0, 3.0]

# Other things being equal, more of one of these is never faster. Saying so carries to unseen shapes.
COSTS = {
    "slowdown", "slowdown_ratio", "read_waste", "written_waste", "bank_turns", "cluster_posts", "merge_work",
    "partials_share", "reread_bytes", "work_ratio", "work_per_byte", "load_overhead", "place",
}  # fmt: skip

# A label is a candidate's percentage of the best speed. Its gain grows fastest near the top.
PARAMETERS = {
    "objective": "lambdarank",
    "label_gain": [math.exp((label - 100) / 20) for label in range(101)],
    "lambdarank_truncation_level": 6,
    "feature_fraction": 0.3,
    "learning_rate": 0.1,
    "num_leaves": 48,
    "max_bin": 63,
    "min_data_in_leaf": 20,
    "lambda_l2": 1,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}


@dataclass(frozen=True)
class Ranker:
    features: list[str]
    algorithms: list[str]
    booster: lightgbm.Booster

    def scores(self, problems: list[Problem]) -> list[Floats]:
        flat = self.booster.predict(table(problems, self.features, self.algorithms), num_threads=1)
        return np.split(np.asarray(flat), np.cumsum([len(p.candidates) for p in problems])[:-1])

    def knows(self, problem: Problem) -> bool:
        return all(c.algorithm in self.algorithms for c in problem.candidates)


def table(problems: list[Problem], features: list[str], algorithms: list[str]) -> NDArray[np.float32]:
    """Single precision, as the library has them."""
    places = {name: place for place, name in enumerate(algorithms)}
    named = [
        c.features | {"algorithm": places.get(c.algorithm, np.nan)} for p in problems for c in p.candidates
    ]
    rows = [[values.get(name, np.nan) for name in features] for values in named]
    return np.array(rows, dtype=np.float32)


def fit(problems: list[Problem]) -> Ranker:
    candidates = [c for problem in problems for c in problem.candidates]
    features = sorted({name for c in candidates for name in c.features} | {"algorithm"})
    algorithms = sorted({c.algorithm for c in candidates})
    labels = [round(100 * p.share_of_best(i)) for p in problems for i in range(len(p.candidates))]
    # LightGBM reads a missing value as 0 unless it has seen one in that feature, hence the last row.
    rows = np.vstack([table(problems, features, algorithms), np.full((1, len(features)), np.nan, np.float32)])
    data = lightgbm.Dataset(rows, [*labels, 0], group=[*(len(p.candidates) for p in problems), 1])
    directions = {"monotone_constraints": [-(name in COSTS) for name in features]}
    return Ranker(features, algorithms, lightgbm.train(PARAMETERS | directions, data, TREES))


def pick(scores: Floats, margin: float) -> int:
    best = int(np.argmax(scores))
    return best if scores[best] > scores[0] + margin else 0


def geometric_mean(shares: Floats) -> float:
    return float(np.exp(np.log(shares).mean()))


def slowed(shares: Floats, by_rule: Floats) -> NDArray[np.bool_]:
    return by_rule > 1.03 * shares


def fastest_margin(by_margin: dict[float, Floats], by_rule: Floats) -> float:
    """A slowdown counts twice, so that the rules are overruled only where that is safe."""

    def merit(margin: float) -> float:
        gains = np.log(by_margin[margin] / by_rule)
        return float(np.where(gains < 0, 2 * gains, gains).sum())

    return max(reversed(MARGINS), key=merit)


def safe_margin(by_margin: dict[float, Floats], by_rule: Floats) -> float:
    """For large stages, where the rules are near the ceiling and most of a model's time goes: the least that
    slows under one in a hundred."""
    least = fastest_margin(by_margin, by_rule)
    safe = (m for m in MARGINS if m >= least and slowed(by_margin[m], by_rule).sum() < len(by_rule) / 100)
    return next(safe, MARGINS[-1])


@dataclass(frozen=True)
class Verdict:
    """Each problem's share of the exhaustive best."""

    problems: list[Problem]
    by_rule: Floats
    by_model: Floats
    margin: float
    large_margin: float

    @property
    def beats_the_rules(self) -> bool:
        """Gains on small stages must not be paid for on large ones."""
        gains, large = np.log(self.by_model / self.by_rule), np.array([p.is_large for p in self.problems])
        return bool(gains.sum() > 0 and gains[large].sum() >= 0)


def judge(problems: list[Problem]) -> Verdict:
    """A fold's families have no part in its model, and its own results none in its margin."""
    judged = [p for p in problems if not p.partial]
    families = sorted({p.family for p in judged})
    if len(families) < FOLDS:
        raise ValueError(f"it takes {FOLDS} shape families to hold some out, and there are {len(families)}")
    fold_of = {family: place % FOLDS for place, family in enumerate(families)}
    folds = np.array([fold_of[p.family] for p in judged])
    by_rule = np.array([p.share_of_best(0) for p in judged])
    by_margin = {margin: by_rule.copy() for margin in MARGINS}
    for fold in range(FOLDS):
        ranker = fit([p for p in problems if fold_of.get(p.family) != fold])
        held = np.flatnonzero(folds == fold)
        for i, scores in zip(held, ranker.scores([judged[i] for i in held]), strict=True):
            for margin in MARGINS if ranker.knows(judged[i]) else []:
                by_margin[margin][i] = judged[i].share_of_best(pick(scores, margin))

    large = np.array([p.is_large for p in judged])

    def margins(among: NDArray[np.bool_]) -> list[float]:
        return [
            choose({margin: shares[own] for margin, shares in by_margin.items()}, by_rule[own])
            for choose, own in ((fastest_margin, among & ~large), (safe_margin, among & large))
        ]

    by_model = by_rule.copy()
    for fold in range(FOLDS):
        margin, large_margin = margins(folds != fold)
        by_model[folds == fold] = np.where(large, by_margin[large_margin], by_margin[margin])[folds == fold]
    return Verdict(judged, by_rule, by_model, *margins(folds >= 0))
