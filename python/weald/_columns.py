"""One NumPy or pandas array as a column of the core."""

import datetime
import numbers
import sys
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weald._core import Column, ColumnType, Field, LabelKind, Table

AnyArray = NDArray[Any]

_NUMBER_TYPES = (numbers.Real, Decimal)
_BOOLEAN_TYPES = (bool, np.bool_)
_DATE_TYPES = (datetime.date, np.datetime64)


def is_pandas(value: object, type_name: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, getattr(pandas, type_name))


def as_floats(values: AnyArray) -> AnyArray:
    """Numbers as the core can view them: the same array if possible, else an exact copy."""
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported: give real and imaginary parts as columns")
    narrow = values.itemsize <= (4 if values.dtype.kind == "f" else 2)
    floats = values.astype(np.float32 if narrow else np.float64, copy=False)
    return floats if floats.flags.aligned else floats.copy()


def factorize(values: AnyArray) -> tuple[NDArray[np.intp], list[Any]]:
    """Each cell's index among the distinct values, and those values."""
    cells = values.tolist()
    index_of = {value: index for index, value in enumerate(dict.fromkeys(cells))}
    return np.fromiter(map(index_of.__getitem__, cells), np.intp, len(cells)), list(index_of)


def is_missing(value: Any) -> bool:
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
        return True
    return bool(value != value)


def spell(value: Any) -> str:
    """A category or a class as the core, and a file, would write it."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, _BOOLEAN_TYPES):
        return "true" if value else "false"
    if isinstance(value, (float, np.floating)):
        return repr(float(value) + 0.0).removesuffix(".0")
    return value.decode() if isinstance(value, bytes) else str(value)


def label_kind(values: Sequence[Any]) -> LabelKind:
    if not values:
        return LabelKind.text
    if _are_all(values, _BOOLEAN_TYPES):
        return LabelKind.boolean
    if not _are_all(values, _NUMBER_TYPES):
        return LabelKind.text
    whole = all(abs(value) < 2**64 and value == int(value) for value in values)
    return LabelKind.integer if whole else LabelKind.real


def _are_all(values: Sequence[Any], types: tuple[type, ...]) -> bool:
    return all(issubclass(found, types) for found in set(map(type, values)))


def _seconds_since_1970(value: Any) -> float:
    if getattr(value, "tzinfo", None) is not None:
        return float(value.timestamp())
    return float((np.datetime64(value) - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def _coded_column(name: str, codes: AnyArray, values: list[Any], categorical: bool) -> Column:
    """The cells `values[codes]`, where the code -1 is a missing cell.

    Dates stay dates, and numbers stay numbers unless `categorical`. All else is categories.
    """
    places = [place for place, value in enumerate(values) if not is_missing(value) and value != ""]
    known = [values[place] for place in places]

    def looked_up(cells: list[Any], missing: float, dtype: type) -> AnyArray:
        lookup: AnyArray = np.full(len(values) + 1, missing, dtype)
        lookup[places] = cells
        return lookup.take(codes)

    if known and _are_all(known, _DATE_TYPES):
        seconds = list(map(_seconds_since_1970, known))
        return Column.view(Field(name, ColumnType.date), looked_up(seconds, np.nan, float))
    kind = label_kind(known)
    if not categorical and kind in (LabelKind.integer, LabelKind.real):
        return Column.view(Field(name), looked_up(known, np.nan, float))
    code_of: dict[str, int] = {}
    new_codes = [code_of.setdefault(text, len(code_of)) for text in map(spell, known)]
    field = Field(name, ColumnType.categorical, list(code_of), kind)
    return Column.categories(field, looked_up(new_codes, -1, np.int32))


def _object_column(name: str, cells: AnyArray) -> Column:
    try:
        codes, values = (
            sys.modules["pandas"].factorize(cells) if "pandas" in sys.modules else factorize(cells)
        )
    except TypeError as error:
        raise TypeError(
            f"column {name!r}: each cell of the X argument must be a string, a date, a boolean or"
            f" a number ({error})"
        ) from None
    return _coded_column(name, codes, list(values), categorical=False)


def numpy_column(name: str, cells: AnyArray) -> Column:
    kind = cells.dtype.kind
    if kind in "fiuc":
        return Column.view(Field(name), as_floats(cells))
    if kind == "b":
        return _coded_column(name, cells.astype(np.intp), [False, True], categorical=True)
    if kind == "M":
        seconds = (cells - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        return Column.view(Field(name, ColumnType.date), seconds)
    if kind == "m":
        return Column.view(Field(name), cells / np.timedelta64(1, "s"))
    return _object_column(name, cells.astype(object, copy=False))


def pandas_column(name: str, series: Any) -> Column:
    """Needs pyarrow only for a column that pyarrow already holds."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return numpy_column(name, series.to_numpy())
    array = series.array
    if is_pandas(dtype, "CategoricalDtype"):
        return _coded_column(name, array.codes, dtype.categories.tolist(), categorical=True)
    if getattr(dtype, "storage", None) == "pyarrow":
        stream = array.__arrow_array__()
        return Table.from_arrow(sys.modules["pyarrow"].table({name: stream})).columns[0]
    if is_pandas(dtype, "DatetimeTZDtype"):
        return numpy_column(name, array.tz_convert(None).to_numpy())
    if is_pandas(dtype, "PeriodDtype"):
        return numpy_column(name, array.to_timestamp().to_numpy())
    if dtype.kind in "fiu":
        return numpy_column(name, array.to_numpy(dtype=np.float64, na_value=np.nan))
    codes, values = array.factorize()
    return _coded_column(name, codes, values.tolist(), categorical=False)
