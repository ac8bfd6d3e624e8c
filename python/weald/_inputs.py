"""Whatever users pass as `X`, `y` and `sample_weight`, as tables of the core.

Cluster workers use this module, so it does not import scikit-learn.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from weald._columns import AnyArray, as_floats, is_pandas, numpy_column, pandas_column
from weald._core import Column, Dataset, Field, LabelKind, Schema, Sparse, Table
from weald._labels import Targets, read_targets
from weald._notices import warn

_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
# Under this many rows, copying a frame of numbers is quicker than asking pandas for each column.
_FEW_ROWS = 5000


def read_table(
    X: Any,
    wanted: Sequence[str] | None = None,
    categorical: Callable[[int], Sequence[int]] = lambda _: (),
) -> Table:
    """`X` with its own columns. If it has all the `wanted` ones, the others are passed over.

    In an array, text that spells numbers is read as numbers, except in the columns
    `categorical(width)`.
    """
    if is_pandas(X, "DataFrame"):
        return _pandas_table(X, wanted)
    if hasattr(X, "tocsc"):
        return Table.view_sparse(_sparse(X, by_row=False))
    if hasattr(X, "__arrow_c_stream__") and (hasattr(X, "schema") or not hasattr(X, "__array__")):
        return Table.from_arrow(X, wanted)
    array = _two_dimensional(X)
    if array.dtype.kind in "fiubc":
        return Table.view(as_floats(array))
    as_they_are = set(categorical(array.shape[1]))
    columns = [
        numpy_column(f"x{index}", cells if index in as_they_are else _numbers_if_all(cells))
        for index, cells in enumerate(array.T)
    ]
    return Table(columns, named=False)


def _two_dimensional(X: Any) -> AnyArray:
    if hasattr(X, "mask") and isinstance(X, np.ma.MaskedArray):
        X = np.where(X.mask, np.nan if X.dtype.kind in "fiub" else None, X.data)  # type: ignore[arg-type]
    array = np.asarray(X)
    if array.dtype.kind in "US" and not isinstance(X, np.ndarray):
        array = np.asarray(X, dtype=object)  # Keeps the types of a list's numbers and booleans.
    _check_shape(array.shape)
    return array


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"X must be a 2D table, but its shape is {shape}. Reshape your data: X.reshape(-1, 1)"
            " if it is one feature, or X.reshape(1, -1) if it is one row"
        )
    if shape[1] == 0:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")


def _numbers_if_all(cells: AnyArray) -> AnyArray:
    if cells.dtype.kind in "Mm" or (len(cells) and isinstance(cells[0], (bool, np.datetime64))):
        return cells
    try:
        return cells.astype(np.float64)
    except (TypeError, ValueError):
        return cells


def _sparse(X: Any, by_row: bool) -> Sparse:
    _check_shape(X.shape)
    if max(X.shape) >= 2**31:
        raise ValueError(f"a sparse X can have up to 2**31 - 1 rows and columns, not {X.shape}")
    matrix = X.tocsr() if by_row else X.tocsc()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    values = np.ascontiguousarray(as_floats(matrix.data))
    indices = np.ascontiguousarray(matrix.indices, np.int32)
    starts = np.ascontiguousarray(matrix.indptr, np.int64)
    return Sparse(values, indices, starts, matrix.shape[0], matrix.shape[1], by_row)


def _pandas_table(frame: Any, wanted: Sequence[str] | None) -> Table:
    _check_shape(frame.shape)
    labels = frame.columns.tolist()
    names = list(map(str, labels))
    has_wanted = bool(wanted) and set(wanted or ()).issubset(names)
    named = has_wanted or labels != list(range(len(labels)))  # pandas numbers unnamed columns.
    if not named:
        names = [f"x{name}" for name in names]
    kept = set(wanted if wanted and has_wanted else names)

    if len(frame) < _FEW_ROWS and all(map(_is_plain_number, set(frame.dtypes.tolist()))):
        from_matrix = zip(names, as_floats(frame.to_numpy()).T, strict=True)
        columns = [numpy_column(name, cells) for name, cells in from_matrix if name in kept]
    else:
        by_name = zip(names, frame.items(), strict=True)
        columns = [_series_column(name, series) for name, (_, series) in by_name if name in kept]
    return Table(columns, named)


def _is_plain_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiu"


def _series_column(name: str, series: Any) -> Column:
    dtype = series.dtype
    if is_pandas(dtype, "SparseDtype") and dtype.kind in "fiu" and dtype.fill_value == 0:
        matrix = series.to_frame().sparse.to_coo()
        return Table.view_sparse(_sparse(matrix, by_row=False)).columns[0].renamed(name)
    return pandas_column(name, series)


def categorical_indices(chosen: Any, width: int, table: Table | None = None) -> list[int]:
    """The columns that `categorical_features` picks, by names, positions or a mask."""
    if chosen is None:
        return []
    if isinstance(chosen, str) or np.ndim(chosen) != 1:
        raise ValueError(
            f"categorical_features must be a list of names, positions or booleans, not {chosen!r}"
        )
    if np.asarray(chosen).dtype == bool:
        if len(chosen) != width:
            raise ValueError(f"categorical_features has {len(chosen)} flags for {width} columns")
        return [int(index) for index in np.flatnonzero(chosen)]
    names = [field.name for field in table.fields] if table and table.named else []
    indices = []
    for column in chosen:
        if isinstance(column, str) and column in names:
            indices.append(names.index(column))
        elif isinstance(column, (int, np.integer)) and -width <= column < width:
            indices.append(int(column) % width)
        else:
            raise ValueError(f"categorical_features has {column!r}, which is not a column of X")
    return indices


def read_features(X: Any, categorical_features: Any = None) -> Table:
    """`X` as it is trained on: its categories are sorted, and all of them occur."""
    table = read_table(X, None, lambda width: categorical_indices(categorical_features, width))
    _check_shape((table.rows, table.width))
    return table.tidied(categorical_indices(categorical_features, table.width, table))


def read_weights(sample_weight: Any, rows: int) -> AnyArray | None:
    if sample_weight is None:
        return None
    if isinstance(sample_weight, (int, float, np.number)):
        return np.full(rows, sample_weight, np.float64)
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape != (rows,):
        error = ValueError if weights.ndim else TypeError
        raise error(f"sample_weight has the shape {weights.shape}, but X has {rows} rows")
    return np.require(weights, requirements=["C", "A"])


@dataclass
class Labelled:
    """Features with their targets and weights."""

    features: Table
    targets: Targets
    weights: AnyArray | None

    def __post_init__(self) -> None:
        rows = len(self.targets.cells[0])
        if rows != self.features.rows:
            raise ValueError(f"X has {self.features.rows} rows, but y has {rows}")

    @cached_property
    def dataset(self) -> Dataset:
        return Dataset(self.features, self.targets.table(), self.weights)


def training_set(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    classify: bool = True,
    categorical_features: Any = None,
    monotonic: Any = None,
) -> Labelled:
    features = read_features(X, categorical_features)
    if features.rows == 0:
        raise ValueError("X has no rows")
    if monotonic is not None and np.shape(monotonic) == (features.width,):
        features = _with_booleans_ordered(features, monotonic)
    targets = read_targets(y, classify)
    targets.require_discrete()
    return Labelled(features, targets, read_weights(sample_weight, features.rows))


def _with_booleans_ordered(features: Table, monotonic: Any) -> Table:
    """Categories have no order, so booleans that are held monotonic become 0 and 1."""
    fields = [
        Field(field.name) if direction and field.labels == LabelKind.boolean else field
        for field, direction in zip(features.fields, monotonic, strict=True)
    ]
    return Schema(fields, [], features.named).match(features)[0]


class Reader:
    """Reads new rows for a model with this schema. `owner` is its name in messages."""

    def __init__(self, schema: Schema, owner: str) -> None:
        self.schema = schema
        self.owner = owner
        self._named = schema.named
        self._numeric_width = schema.width if schema.is_numeric else None

    def __reduce__(self) -> tuple[Any, ...]:
        return Reader, (self.schema, self.owner)

    @cached_property
    def names(self) -> list[str] | None:
        return [field.name for field in self.schema.features] if self._named else None

    def rows(self, X: Any) -> Any:
        """`X` in the form that is quickest to predict: a matrix, a `Sparse` or a `Table`."""
        if type(X) is np.ndarray and X.ndim == 2 and X.shape[1] == self._numeric_width:
            dtype = X.dtype
            if (dtype is _FLOAT64 or dtype is _FLOAT32) and X.flags.aligned:
                rows: Any = X
            elif dtype.kind in "fiub":
                rows = as_floats(X)
            else:
                return self.table(X)
        elif hasattr(X, "tocsr") and X.shape[1:] == (self._numeric_width,):
            rows = _sparse(X, by_row=True)
        else:
            return self.table(X)
        if self._named:
            self._warn_of_positions()
        return rows

    def table(self, X: Any) -> Table:
        table, notes = self.match(X)
        for note in notes:
            warn(note)
        return table

    def match(self, X: Any) -> tuple[Table, list[str]]:
        """The model's features, and notes on categories that it has not seen."""
        table = read_table(X, self.names, self._categorical)
        if not (self._named and table.named) and table.width != self.schema.width:
            raise ValueError(
                f"X has {table.width} features, but {self.owner} is expecting"
                f" {self.schema.width} features as input"
            )
        if self._named != table.named:
            self._warn_of_positions()
        return self.schema.match(table)

    def labelled(
        self, X: Any, y: Any, sample_weight: Any, classes: Sequence[AnyArray] | None
    ) -> Labelled:
        features = self.table(X)
        targets = read_targets(y, classify=classes is not None)
        names = [field.name for field in self.schema.targets]
        if len(names) != len(targets.names):
            raise ValueError(f"y has {len(targets.names)} outputs, but the model has {len(names)}")
        targets.names = names
        if classes is not None:
            targets = targets.recoded(classes)
        return Labelled(features, targets, read_weights(sample_weight, features.rows))

    def _categorical(self, _: int) -> list[int]:
        return [index for index, field in enumerate(self.schema.features) if field.is_categorical]

    def _warn_of_positions(self) -> None:
        # These open as scikit-learn's warnings do, so that users' filters still apply.
        if self._named:
            warn(f"X does not have valid feature names, but {self.owner} was fitted with them")
        else:
            warn(f"X has feature names, but {self.owner} was fitted without them")
