"""Agreeing on one schema over the partitions of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from weald._columns import AnyArray
from weald._core import Column, Field, LabelKind, Schema
from weald._inputs import training_set
from weald._labels import class_field


@dataclass
class Survey:
    """What one partition holds. A column with only missing cells says nothing of its type."""

    rows: int
    fields: list[Field]
    blank: list[bool]
    named: bool
    fits_float: bool
    target_names: list[str]
    classes: list[AnyArray] | None


@dataclass
class Layout:
    """What all the partitions hold."""

    schema: Schema
    classes: list[AnyArray] | None
    cell_type: np.dtype[Any]
    partition_rows: list[int]

    @property
    def rows(self) -> int:
        return sum(self.partition_rows)


def survey(X: Any, y: Any, reading: tuple[Any, ...]) -> Survey | None:
    """`reading` has the arguments of `training_set` that follow the weights."""
    if len(X) != len(y):
        raise ValueError(
            f"a partition of X has {len(X)} rows, but that of y has {len(y)}: take both from one"
            " collection"
        )
    if len(X) == 0:
        return None
    data = training_set(X, y, None, *reading)
    columns = data.features.columns
    return Survey(
        rows=len(X),
        fields=data.features.fields,
        blank=[column.is_blank for column in columns],
        named=data.features.named,
        fits_float=all(column.fits_float for column in columns),
        target_names=data.targets.names,
        classes=data.targets.classes,
    )


def agree(surveys: Sequence[Survey | None]) -> Layout:
    """The layout that reading the whole table at once would give."""
    numbered = {number: found for number, found in enumerate(surveys) if found}
    if not numbered:
        raise ValueError("X has no rows")
    first_number, first = next(iter(numbered.items()))
    sightings: dict[str, dict[int, Field]] = {field.name: {} for field in first.fields}
    for number, found in numbered.items():
        if differing := sightings.keys() ^ {field.name for field in found.fields}:
            raise ValueError(
                f"partitions {first_number} and {number} of X have different columns: only one has"
                f" {', '.join(map(repr, sorted(differing)))}"
            )
        for field, blank in zip(found.fields, found.blank, strict=True):
            if not blank:
                sightings[field.name][number] = field
    features = [_agreed_field(sightings[f.name]) if sightings[f.name] else f for f in first.fields]

    classes = None
    targets = list(map(Field, first.target_names))
    if first.classes is not None:
        by_output = zip(*(found.classes or () for found in numbered.values()), strict=True)
        classes = [_agreed_classes(parts) for parts in by_output]
        targets = list(map(class_field, first.target_names, classes))
    narrow = all(found.fits_float for found in numbered.values())
    return Layout(
        Schema(features, targets, first.named),
        classes,
        np.dtype(np.float32 if narrow else np.float64),
        [found.rows if found else 0 for found in surveys],
    )


def _agreed_field(by_partition: dict[int, Field]) -> Field:
    first_number, first = next(iter(by_partition.items()))
    for number, field in by_partition.items():
        if field.type != first.type:
            raise ValueError(
                f"column {first.name!r} is {first.type.name} in partition {first_number} but"
                f" {field.type.name} in partition {number}: give it one type with astype"
            )
    if not first.is_categorical:
        return first
    kinds = {field.labels for field in by_partition.values()}
    if len(kinds) > 1:
        kinds = {LabelKind.real if kinds == {LabelKind.integer, LabelKind.real} else LabelKind.text}
    names = list({name for field in by_partition.values() for name in field.categories})
    union = Field(first.name, first.type, names, kinds.pop())
    return Column.categories(union, np.arange(len(names), dtype=np.int32)).as_categorical().field


def _agreed_classes(parts: Sequence[AnyArray]) -> AnyArray:
    if len({part.dtype.kind in "OSUT" for part in parts}) > 1:
        raise ValueError("y is text in some partitions and not in others: give it one type")
    return np.unique(np.concatenate(parts))
