"""What is compared: each suite is some cases and the peers that can run them."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from shapes import SHAPES
from timing import THREADS
from workloads import WORKLOADS, load

TABLES = WORKLOADS | SHAPES


@dataclass(frozen=True)
class Data:
    x: Any
    y: np.ndarray
    weights: np.ndarray | None
    x_test: Any
    y_test: np.ndarray


@dataclass(frozen=True)
class Case:
    """A table and the settings that every program gets. Leaves may hold one row."""

    table: str
    learner: str = "forest"  # Or extra-trees, cart or c45.
    entropy: bool = False
    max_depth: int | None = None
    tree_count: int | None = None
    threads: int = THREADS
    layout: str = "row-major"  # Or column-major, float64 or sparse.
    weighted: bool = False
    categorical: tuple[int, ...] = ()  # Columns whose numbers are category codes.
    batches: tuple[int, ...] = ()  # Rows to predict at once, besides the test set.
    parameters: dict[str, Any] = field(default_factory=dict)  # More of scikit-learn's.
    outputs: int = 1  # Regression: the target, and noisy copies of it that are not scored.
    weald_environment: dict[str, str] = field(default_factory=dict)

    @property
    def regression(self) -> bool:
        return TABLES[self.table].regression

    @property
    def is_ensemble(self) -> bool:
        return self.learner in ("forest", "extra-trees")

    @property
    def trees(self) -> int:
        return (self.tree_count or TABLES[self.table].trees) if self.is_ensemble else 1

    def features_per_split(self, columns: int) -> int:
        return columns if self.regression or not self.is_ensemble else math.isqrt(columns)

    def load(self) -> Data:
        x, y, x_test, y_test = load(self.table, TABLES[self.table])
        weights = np.random.default_rng(0).uniform(0.1, 2, len(y)) if self.weighted else None
        if self.outputs > 1:
            noise = np.random.default_rng(0).normal(size=(len(y), self.outputs - 1))
            y = np.column_stack([y, y[:, None] + noise])
        return Data(self._lay_out(x), y, weights, self._lay_out(x_test), y_test)

    def _lay_out(self, x: np.ndarray) -> Any:
        if self.layout == "sparse":
            from scipy.sparse import csr_matrix

            return csr_matrix(x)
        if self.layout == "float64":  # With more digits than a float holds.
            return x * np.random.default_rng(0).normal(1, 1e-7, x.shape)
        return np.asfortranarray(x) if self.layout == "column-major" else x


@dataclass(frozen=True)
class Suite:
    cases: dict[str, Case]
    peers: tuple[str, ...]  # The usually fastest first, as it sets the others' time limit.


def on_workloads(regression: bool = True, **settings: Any) -> dict[str, Case]:
    return {
        name: Case(name, **settings)
        for name, workload in WORKLOADS.items()
        if regression or not workload.regression
    }


FORESTS = ("onedal", "ranger", "pyfru", "ydf", "fastforest", "sklearn")
PLAIN = Case("plain")
SHAPE_CASES = {
    name: Case(name)
    for name in ("150-rows", "10m-rows", "10k-columns", "100-classes", "rare", "flags")
} | {
    "sparse": Case("sparse", layout="sparse"),
    "weights": replace(PLAIN, weighted=True),
    "float64": replace(PLAIN, layout="float64"),
    "column-major": replace(PLAIN, layout="column-major"),
    "shallow": replace(PLAIN, max_depth=4),
    "1000-trees": Case("spam", tree_count=1000),
    "one-thread": replace(PLAIN, threads=1),
    "avx2": replace(PLAIN, weald_environment={"WEALD_ISA": "avx2"}),
}
CATEGORY_CASES = {
    "lending": Case("lending", categorical=(1, 3, 4, 5, 7)),
    "diamonds": Case("diamonds", categorical=(1, 2, 3)),
    "levels": Case("levels", categorical=(0, 1)),
    "levels-5-classes": Case("levels-5-classes", categorical=(0, 1)),
    "levels-regression": Case("levels-regression", categorical=(0, 1)),
    "missing": Case("missing"),
}

COUNTS = Case("counts")
OPTION_CASES = {
    "leaves-of-20": replace(PLAIN, parameters={"min_samples_leaf": 20}),
    "64-leaves": replace(PLAIN, parameters={"max_leaf_nodes": 64}),
    "balanced": replace(PLAIN, parameters={"class_weight": "balanced_subsample"}),
    "out-of-bag": replace(PLAIN, parameters={"oob_score": True}),
    "pruned": replace(PLAIN, parameters={"ccp_alpha": 1e-4}),
    "tenth-of-rows": replace(PLAIN, parameters={"max_samples": 0.1}),
    "third-of-features": replace(COUNTS, parameters={"max_features": 1 / 3}),
    "poisson": replace(COUNTS, parameters={"criterion": "poisson"}),
    "absolute-error": replace(COUNTS, parameters={"criterion": "absolute_error"}),
    "monotonic": replace(COUNTS, parameters={"monotonic_cst": [0, 0, 0, 1, 1] + [0] * 7}),
    "three-outputs": replace(COUNTS, outputs=3),
}

SUITES = {
    "forest": Suite(on_workloads(), FORESTS),
    "tree": Suite(on_workloads(learner="cart"), ("sklearn", "rpart")),
    "c45": Suite(on_workloads(regression=False, learner="c45"), ("c50", "j48")),
    "extra-trees": Suite(on_workloads(learner="extra-trees"), ("onedal", "sklearn", "ranger")),
    "entropy": Suite(on_workloads(regression=False, entropy=True), ("ydf", "sklearn")),
    "categories": Suite(CATEGORY_CASES, ("ranger", "ydf", "sklearn")),
    "shapes": Suite(SHAPE_CASES, FORESTS),
    "options": Suite(OPTION_CASES, ("onedal", "sklearn")),
    "predict": Suite(
        on_workloads(batches=(1, 100, 1_000_000)), ("onedal", "sklearn", "ydf", "onnx", "tl2cgen")
    ),
}
