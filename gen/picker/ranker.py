"""Fits LightGBM's ranker to problems, and judges it on shape families that it has not seen."""

from dataclasses import dataclass

import lightgbm
import numpy as np
from numpy.typing import NDArray
from sweeps import Problem

Floats = NDArray[np.float64]

FOLDS = 7
TREES = 100
MARGINS = [0.1, 0.2, 0.3, 0.45, 0.7, 1.0, 1.5, 2.0, 3.0]

# A label is a candidate's percentage of the best speed, and so is its gain.
PARAMETERS = {
    "objective": "lambdarank",
    "label_gain": list(range(101)),
    "feature_fraction": 0.5,
    "learning_rate": 0.15,
    "num_leaves": 24,
    "max_depth": 7,
    "min_data_in_leaf": 30,
    "lambda_l2": 0.05,
    "deterministic": True,
    "force_row_wise": True,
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
    return Ranker(features, algorithms, lightgbm.train(PARAMETERS, data, TREES))


def pick(scores: Floats, margin: float) -> int:
    best = int(np.argmax(scores))
    return best if scores[best] > scores[0] + margin else 0


def geometric_mean(shares: Floats) -> float:
    return float(np.exp(np.log(shares).mean()))


def merit(shares: Floats, by_rule: Floats) -> float:
    """A slowdown counts twice, so that the rules are overruled only where that is safe."""
    gains = np.log(shares / by_rule)
    return float(np.where(gains < 0, 2 * gains, gains).sum())


@dataclass(frozen=True)
class Verdict:
    """Each problem's share of the exhaustive best."""

    by_rule: Floats
    by_model: Floats
    margin: float

    @property
    def beats_the_rules(self) -> bool:
        """A default must also be safe, since the rules are at the ceiling on most large shapes."""
        is_faster = geometric_mean(self.by_model) > geometric_mean(self.by_rule)
        rarely_slower = np.mean(self.by_rule > 1.03 * self.by_model) < 0.01
        return is_faster and bool(rarely_slower)


def judge(problems: list[Problem]) -> Verdict:
    """A fold's families have no part in its model, and its own results none in its margin."""
    families = sorted({p.family for p in problems})
    if len(families) < FOLDS:
        raise ValueError(f"it takes {FOLDS} shape families to hold some out, and there are {len(families)}")
    folds = np.array([families.index(p.family) % FOLDS for p in problems])
    by_rule = np.array([p.share_of_best(0) for p in problems])
    by_margin = {margin: by_rule.copy() for margin in MARGINS}
    for fold in range(FOLDS):
        ranker = fit([problems[i] for i in np.flatnonzero(folds != fold)])
        held = np.flatnonzero(folds == fold)
        for i, scores in zip(held, ranker.scores([problems[i] for i in held]), strict=True):
            for margin in MARGINS if ranker.knows(problems[i]) else []:
                by_margin[margin][i] = problems[i].share_of_best(pick(scores, margin))

    def best_margin(among: NDArray[np.bool_]) -> float:
        return max(reversed(MARGINS), key=lambda margin: merit(by_margin[margin][among], by_rule[among]))

    by_model = by_rule.copy()
    for fold in range(FOLDS):
        by_model[folds == fold] = by_margin[best_margin(folds != fold)][folds == fold]
    return Verdict(by_rule, by_model, best_margin(folds >= 0))
