"""Generated tables of unusual shapes, which weald is not tuned to."""

import numpy as np

from workloads import Table, Workload

LEVELS = 1000


def blobs(rows: int, columns: int, **settings: object) -> Table:
    from sklearn.datasets import make_classification

    informative = min(columns // 2, 20)
    x, y = make_classification(rows, columns, n_informative=informative, random_state=1, **settings)
    return x, y


def flags(rows: int, columns: int, density: float) -> Table:
    """Columns of 0 and 1, whose class follows a noisy vote of the first hundred."""
    random = np.random.default_rng(1)
    x = (random.random((rows, columns), np.float32) < density).astype(np.float32)
    vote = x[:, :100] @ random.normal(size=100)
    return x, vote + random.normal(scale=0.3 * vote.std(), size=rows) > np.median(vote)


def mostly_flags() -> Table:
    x, y = flags(50_000, 100, 0.2)
    return np.column_stack([x, np.random.default_rng(2).normal(y[:, None], 3, (len(y), 5))]), y


def many_levels(classes: int | None) -> Table:
    """Two categories with a thousand levels, of which only the first matters, and six numbers."""
    random = np.random.default_rng(1)
    rows, scores = 25_000, classes or 1
    levels = random.integers(LEVELS, size=(rows, 2))
    numbers = random.normal(size=(rows, 6))
    score = random.normal(size=(LEVELS, scores))[levels[:, 0]]
    score += numbers[:, :3] @ random.normal(scale=0.6, size=(3, scores))
    score += random.normal(scale=0.5, size=score.shape)
    return np.column_stack([levels, numbers]), score.argmax(axis=1) if classes else score[:, 0]


def with_holes() -> Table:
    x, y = blobs(50_000, 20)
    x[np.random.default_rng(1).random(x.shape) < 0.3] = np.nan
    return x, y


def counts() -> Table:
    from sklearn.datasets import make_friedman1

    x, rate = make_friedman1(25_000, 12, random_state=1)
    return x, np.random.default_rng(1).poisson(rate)


SHAPES = {
    "150-rows": Workload(lambda: blobs(188, 6), False, 100),
    "10m-rows": Workload(lambda: blobs(12_500_000, 8), False, 4),
    "10k-columns": Workload(lambda: blobs(2_500, 10_000), False, 100),
    "100-classes": Workload(lambda: blobs(50_000, 30, n_classes=100, class_sep=2), False, 20),
    "rare": Workload(lambda: blobs(125_000, 20, weights=[0.995], flip_y=0.001), False, 20),
    "flags": Workload(mostly_flags, False, 50),
    "sparse": Workload(lambda: flags(25_000, 2_000, 0.01), False, 20),
    "levels": Workload(lambda: many_levels(2), False, 50),
    "levels-5-classes": Workload(lambda: many_levels(5), False, 50),
    "levels-regression": Workload(lambda: many_levels(None), True, 20),
    "missing": Workload(with_holes, False, 50),
    "counts": Workload(counts, True, 10),
    "plain": Workload(lambda: blobs(62_500, 20), False, 50),
}
