"""Each Python library behind one interface, set up as alike as its options allow."""

import importlib
import logging
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from suites import Case, Data


class UnsupportedError(Exception):
    """The library cannot run this case."""


class Contender:
    """The constructor, `prepare` and `convert` are off the clock."""

    package: str
    trains = True
    lacks: tuple[str, ...] = ()

    def __init__(self, case: Case, data: Data, scratch: Path) -> None:
        needs = {
            "sparse input": case.layout == "sparse",
            "row weights": case.weighted,
            "depth limit": case.max_depth is not None,
        }
        for feature in self.lacks:
            if needs[feature]:
                raise UnsupportedError(f"has no {feature}")
        self.case, self.data, self.scratch = case, data, scratch
        self.tries = case.features_per_split(data.x.shape[1])
        self.x = self.convert(data.x)
        self.prepare()

    def prepare(self) -> None:
        """Imports the library, and puts the targets in its form."""

    def convert(self, x: Any) -> Any:
        """Rows in the form that the library reads best."""
        return x

    def fit(self) -> Any:
        raise NotImplementedError

    def predict(self, model: Any, x: Any) -> Any:
        return model.predict(x)

    def save(self, model: Any, path: Path) -> None:
        with path.open("wb") as file:
            pickle.dump(model, file, pickle.HIGHEST_PROTOCOL)

    def load(self, path: Path) -> Any:
        with path.open("rb") as file:
            return pickle.load(file)


class Estimator(Contender):
    """A library with scikit-learn's classes and parameters."""

    ensembles: str
    single_trees: str

    def prepare(self) -> None:
        case = self.case
        names = {"forest": "RandomForest", "extra-trees": "ExtraTrees", "cart": "DecisionTree"}
        name = names.get(case.learner, "C45") + ("Regressor" if case.regression else "Classifier")
        module = importlib.import_module(self.ensembles if case.is_ensemble else self.single_trees)
        self.estimator = getattr(module, name)
        self.settings: dict[str, Any] = {"max_depth": case.max_depth, "random_state": 0}
        if case.entropy:
            self.settings["criterion"] = "entropy"
        if case.is_ensemble:
            tries = 1.0 if case.regression else "sqrt"
            self.settings |= {"n_estimators": case.trees, "max_features": tries}
            self.settings["n_jobs"] = case.threads
        self.settings |= case.parameters

    def fit(self) -> Any:
        return self.estimator(**self.settings).fit(self.x, self.data.y, self.data.weights)


class Weald(Estimator):
    package = ensembles = single_trees = "weald"

    def prepare(self) -> None:
        super().prepare()
        if self.case.categorical:
            self.settings["categorical_features"] = list(self.case.categorical)

    def save(self, model: Any, path: Path) -> None:
        model.save(path)

    def load(self, path: Path) -> Any:
        return importlib.import_module("weald").load(path)


class Sklearn(Estimator):
    """Categories are one-hot encoded, off the clock."""

    package, ensembles, single_trees = "scikit-learn", "sklearn.ensemble", "sklearn.tree"

    def convert(self, x: Any) -> Any:
        if not self.case.categorical:
            return x
        flags = [x[:, [c]] == np.unique(self.data.x[:, c]) for c in self.case.categorical]
        return np.hstack([np.delete(x, self.case.categorical, axis=1), *flags])


class Onedal(Estimator):
    package, ensembles = "scikit-learn-intelex", "sklearnex.ensemble"

    def prepare(self) -> None:
        super().prepare()
        # It falls back to scikit-learn in silence, and says so only in its log.
        log = logging.getLogger("sklearnex")
        log.setLevel(logging.INFO)
        log.addFilter(self.watch)
        self.accelerated = False

    def watch(self, record: logging.LogRecord) -> bool:
        if "fallback" in record.getMessage():
            raise UnsupportedError("falls back to scikit-learn")
        self.accelerated |= "accelerated" in record.getMessage()
        return False

    def fit(self) -> Any:
        model = super().fit()
        if not self.accelerated:
            raise UnsupportedError("did not confirm that oneDAL ran")
        return model


class Ydf(Contender):
    """Its classification trees always split by entropy."""

    package = "ydf"
    lacks = ("sparse input",)

    def convert(self, x: Any) -> Any:
        columns = {f"x{i}": np.ascontiguousarray(column) for i, column in enumerate(x.T)}
        return columns | {f"x{i}": x[:, i].astype(np.int32) for i in self.case.categorical}

    def prepare(self) -> None:
        self.ydf = importlib.import_module("ydf")
        self.ydf.verbose(0)
        self.x["y"] = self.data.y
        if self.case.weighted:
            self.x["weight"] = self.data.weights

    def fit(self) -> Any:
        ydf, case = self.ydf, self.case
        return ydf.RandomForestLearner(
            label="y",
            weights="weight" if case.weighted else None,
            task=ydf.Task.REGRESSION if case.regression else ydf.Task.CLASSIFICATION,
            features=[(f"x{i}", ydf.Semantic.CATEGORICAL) for i in case.categorical],
            include_all_columns=True,
            num_trees=case.trees,
            num_candidate_attributes=self.tries,
            max_depth=-1 if case.max_depth is None else case.max_depth + 1,  # It counts the root.
            min_examples=1,
            compute_oob_performances=False,
            num_threads=case.threads,
        ).train(self.x)

    def predict(self, model: Any, x: Any) -> Any:
        call = model.predict if self.case.regression else model.predict_class
        return call(x, num_threads=self.case.threads)

    def save(self, model: Any, path: Path) -> None:
        model.save(str(path))

    def load(self, path: Path) -> Any:
        return self.ydf.load_model(str(path))


class Pyfru(Contender):
    """Its regression trees stop at four rows, which cannot be changed."""

    package = "pyfru"
    lacks = ("sparse input", "row weights", "depth limit")

    def convert(self, x: Any) -> Any:
        columns = {f"x{i}": column.astype(np.float64) for i, column in enumerate(x.T)}
        return importlib.import_module("pyarrow").table(columns)

    def prepare(self) -> None:
        pyfru, regression = importlib.import_module("pyfru"), self.case.regression
        self.forest = pyfru.RandomForestRegressor if regression else pyfru.RandomForestClassifier
        self.y = pd.Series(self.data.y if regression else pd.Categorical(self.data.y.astype(str)))

    def fit(self) -> Any:
        model = self.forest(self.case.trees, self.tries, seed=0, threads=self.case.threads)
        model.fit(self.x, self.y)
        return model


class Fastforest(Contender):
    """Keeps its own sampling of rows and cuts, which is the point of it."""

    package = "fastforest"
    lacks = ("sparse input", "row weights", "depth limit")

    def prepare(self) -> None:
        self.library = importlib.import_module("fastforest")

    def fit(self) -> Any:
        library, regression = self.library, self.case.regression
        return (library.FastForest if regression else library.FastForestClassifier)(
            self.case.trees, min_node_size=2, max_features=1.0 if regression else "sqrt", seed=0
        ).fit(self.x, self.data.y)

    def save(self, model: Any, path: Path) -> None:
        model.save(path)

    def load(self, path: Path) -> Any:
        return self.library.load(path)


class Onnx(Sklearn):
    """Serves scikit-learn's forest."""

    package, trains = "onnxruntime", False

    def fit(self) -> Any:
        import onnxruntime

        from onnx_forest import to_onnx

        graph = to_onnx(super().fit())
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.case.threads
        return onnxruntime.InferenceSession(graph.SerializeToString(), options)

    def predict(self, model: Any, x: Any) -> Any:
        scores = model.run(None, {"X": x})[0]
        return scores if self.case.regression else scores.argmax(axis=-1)


class Tl2cgen(Sklearn):
    """Compiles scikit-learn's forest."""

    package, trains = "tl2cgen", False

    def fit(self) -> Any:
        import tl2cgen
        import treelite

        self.matrix = tl2cgen.DMatrix
        library = self.scratch / "forest.so"
        forest = treelite.sklearn.import_model(super().fit())
        tl2cgen.export_lib(forest, "gcc", library, {"parallel_comp": self.case.trees})
        return tl2cgen.Predictor(library, nthread=self.case.threads)

    def predict(self, model: Any, x: Any) -> Any:
        scores = model.predict(self.matrix(x))
        return scores if self.case.regression else scores.argmax(axis=-1)


CONTENDERS: dict[str, type[Contender]] = {
    kind.__name__.lower(): kind
    for kind in (Weald, Sklearn, Onedal, Ydf, Pyfru, Fastforest, Onnx, Tl2cgen)
}
