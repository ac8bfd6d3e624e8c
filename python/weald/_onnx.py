"""The JSON export as an ONNX graph.

ONNX's tree operators give 32-bit results and have two branches to a node, so they only find where a
row ends. The values are looked up and summed in doubles, in `predict`'s order.
"""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from weald._documents import Json, categories_of

_ML = "ai.onnx.ml"
_EVERY_BRANCH = -1
# ONNX Runtime loads a tree by recursion, and a thread's stack may be small.
_MOST_TESTS_ON_A_PATH = 2500
_MOST_NODES = 2**24  # A node's number must be exact in 32 bits.
_MOST_BYTES = 2**31 - 2**24  # Protobuf's limit, less room for the graph's own parts.


def _refuse(reason: str) -> ValueError:
    return ValueError(f"ONNX cannot hold this model: {reason}. Use export('c') or export('python')")


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []
        self._names: set[str] = set()
        self._bytes = 0

    def _name(self, wanted: str) -> str:
        while not wanted or wanted in self._names:
            wanted += "_"
        self._names.add(wanted)
        return wanted

    def _keep(self, parts: list[Any], part: Any) -> None:
        self._bytes += part.ByteSize()
        if self._bytes > _MOST_BYTES:
            raise _refuse("it would take over 2 GB")
        parts.append(part)

    def input(self, name: str, element: int, shape: Sequence[int] = ()) -> str:
        name = self._name(name)
        self.inputs.append(helper.make_tensor_value_info(name, element, ["rows", *shape]))
        return name

    def output(self, name: str, value: str, element: int, shape: Sequence[int] = ()) -> None:
        name = self._name(name)
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, element, ["rows", *shape]))

    def constant(self, values: Any, dtype: Any = np.int64) -> str:
        name = self._name(f"constant{len(self.constants)}")
        self._keep(self.constants, numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = self._name(f"{operator}{len(self.nodes)}")
        self._keep(self.nodes, helper.make_node(operator, inputs, [name], **attributes))
        return name

    def columns(self, matrix: str, indices: Any) -> str:
        return self.add("Gather", matrix, self.constant(indices), axis=1)


class _Router:
    """A TreeEnsembleRegressor whose outputs are the numbers of the nodes where a row comes out."""

    def __init__(self, nodes: list[Json], numbers: list[list[float] | None]) -> None:
        self._nodes = nodes
        self._numbers = numbers  # By feature, what each category is in the input; None if itself.
        self._rows: list[tuple[int, int, str, int, float, int, int, bool]] = []
        self._exits: list[tuple[int, int, int]] = []
        self._outputs = 0

    def _tests(self, number: int) -> tuple[list[tuple[str, float, int, bool]], int]:
        """A split as a chain of (mode, value, node, whether NaN passes), and where the rest go."""
        split = self._nodes[number]["split"]
        ways = [child for child, _ in split["otherwise"]]
        rest = number if not ways else ways[0] if len(ways) == 1 else _EVERY_BRANCH
        cases = [(float(cell), child) for cell, child in split["cases"]]
        if split["kind"] != "threshold":
            numbers = self._numbers[split["feature"]]
            cells = [(numbers[int(cell)] if numbers else cell, child) for cell, child in cases]
            return [("BRANCH_EQ", cell, to, False) for cell, to in cells if to != rest], rest
        if rest in (child for _, child in cases):
            threshold, low = cases[0]
            return [("BRANCH_LEQ", threshold, low, rest == low)], self._nodes[number]["children"][1]
        return [("BRANCH_LEQ", cell, child, False) for cell, child in cases], rest

    def add_output(self, start: int, *, descend: bool) -> None:
        """Follows the tree down from `start`, or only as far as that node's children."""
        output, self._outputs = self._outputs, self._outputs + 1
        unused = itertools.count(1)
        waiting = [(0, start, "split" in self._nodes[start], 0)]
        while waiting:
            place, number, is_split, depth = waiting.pop()
            if not is_split:
                self._rows.append((output, place, "LEAF", 0, 0.0, 0, 0, False))
                self._exits.append((output, place, number))
                continue
            tests, rest = self._tests(number)
            depth += len(tests)
            if depth > _MOST_TESTS_ON_A_PATH:
                raise _refuse(f"a path takes over {_MOST_TESTS_ON_A_PATH} two-way tests")
            # Places run on without a gap: first the rest of the chain, then where it leads.
            chain = [place, *(next(unused) for _ in tests[1:])]
            places = {}
            for node in dict.fromkeys([*(node for _, _, node, _ in tests), rest]):
                places[node] = next(unused) if tests else place
                goes_on = descend and node > number and "split" in self._nodes[node]
                waiting.append((places[node], node, goes_on, depth))
            chain.append(places[rest])
            feature = self._nodes[number]["split"]["feature"]
            for (mode, value, node, nan), at, failed in zip(tests, chain, chain[1:], strict=False):
                self._rows.append((output, at, mode, feature, value, places[node], failed, nan))

    def apply(self, graph: _Graph, cells: str) -> str:
        self._rows.sort()
        trees, places, modes, features, values, passed, failed, nan = zip(*self._rows, strict=True)
        exit_trees, exit_places, numbers = zip(*self._exits, strict=True)
        found = graph.add(
            "TreeEnsembleRegressor",
            cells,
            domain=_ML,
            n_targets=self._outputs,
            nodes_treeids=trees,
            nodes_nodeids=places,
            nodes_modes=modes,
            nodes_featureids=features,
            nodes_values_as_tensor=numpy_helper.from_array(np.array(values, np.float64)),
            nodes_truenodeids=passed,
            nodes_falsenodeids=failed,
            nodes_missing_value_tracks_true=[int(passes) for passes in nan],
            target_treeids=exit_trees,
            target_nodeids=exit_places,
            target_ids=exit_trees,
            target_weights_as_tensor=numpy_helper.from_array(np.array(numbers, np.float64)),
        )
        return graph.add("Cast", found, to=TensorProto.INT64)


def _add_inputs(graph: _Graph, features: list[Json]) -> str:
    """A matrix of doubles, in which a category that is text is its index, or -1."""
    if all(field.get("labels") != "text" for field in features):
        return graph.input("X", TensorProto.DOUBLE, [len(features)])
    elements = [
        TensorProto.STRING if f.get("labels") == "text" else TensorProto.DOUBLE for f in features
    ]
    names = [graph.input(f["name"], element) for f, element in zip(features, elements, strict=True)]
    columns = []
    for field, column in zip(features, names, strict=True):
        if field.get("labels") == "text":
            keys = field["categories"] or [""]
            codes = graph.add(
                "LabelEncoder",
                column,
                domain=_ML,
                keys_strings=keys,
                values_int64s=range(len(keys)),
                default_int64=-1,
            )
            column = graph.add("Cast", codes, to=TensorProto.DOUBLE)
        columns.append(graph.add("Unsqueeze", column, graph.constant([1])))
    return graph.add("Concat", *columns, axis=1)


def _shared_terms(graph: _Graph, router: _Router, cells: str, nodes: list[Json]) -> str:
    """Each leaf's values times the share of a row that reaches it: rows by leaves by slots."""
    splits = [number for number, node in enumerate(nodes) if "split" in node]
    for number in splits:
        router.add_output(number, descend=False)
    choices = router.apply(graph, cells)

    # By depth: (node, its parent's place in the level above, its parent's router, its share).
    levels: dict[int, list[tuple[int, int, int, float]]] = defaultdict(list)
    places = {0: (0, 0)}
    ends = []
    for output, number in enumerate(splits):
        depth, place = places[number]
        shares = dict(nodes[number]["split"]["otherwise"])
        for child in nodes[number]["children"] + ([] if shares else [number]):
            spot = (depth + 1, len(levels[depth + 1]))
            levels[depth + 1].append((child, place, output, shares.get(child, 0.0)))
            if child == number or "split" not in nodes[child]:
                ends.append((child, *spot))
            else:
                places[child] = spot

    weights: list[str] = []
    starts = {1: 0}
    for depth in range(1, len(levels) + 1):
        children, parents, outputs, parts = zip(*levels[depth], strict=True)
        chosen = graph.columns(choices, outputs)
        taken = graph.add("Equal", chosen, graph.constant(children))
        factor = graph.add(
            "Where",
            graph.add("Equal", chosen, graph.constant(_EVERY_BRANCH)),
            graph.constant(parts, np.float64),
            graph.add("Cast", taken, to=TensorProto.DOUBLE),
        )
        if weights:
            factor = graph.add("Mul", graph.columns(weights[-1], parents), factor)
        weights.append(factor)
        starts[depth + 1] = starts[depth] + len(children)

    ends.sort()
    reached = graph.columns(
        graph.add("Concat", *weights, axis=1), [[starts[depth] + place] for _, depth, place in ends]
    )
    values = graph.constant([nodes[number]["values"] for number, _, _ in ends], np.float64)
    return graph.add("Mul", reached, values)


def _add_trees(graph: _Graph, document: Json, cells: str) -> str:
    """The mean of the trees' slots."""
    numbers = [
        [float(c) for c in categories_of(f)] if f.get("labels", "text") != "text" else None
        for f in document["features"]
    ]
    total = None
    for tree in document["trees"]:
        nodes = tree["nodes"]
        if len(nodes) > _MOST_NODES:
            raise _refuse(f"a tree has over {_MOST_NODES} nodes")
        router = _Router(nodes, numbers)
        if any(len(node["split"]["otherwise"]) > 1 for node in nodes if "split" in node):
            terms = _shared_terms(graph, router, cells, nodes)
            if total is not None:
                before = graph.add("Unsqueeze", total, graph.constant([1]))
                terms = graph.add("Concat", before, terms, axis=1)
            # Unlike ReduceSum, a running sum has a fixed order.
            total = graph.columns(graph.add("CumSum", terms, graph.constant(1)), -1)
        else:
            router.add_output(0, descend=True)
            values = graph.constant([node["values"] for node in nodes], np.float64)
            slots = graph.add("Gather", values, graph.columns(router.apply(graph, cells), 0))
            total = slots if total is None else graph.add("Add", total, slots)
    assert total is not None
    return graph.add("Div", total, graph.constant(len(document["trees"]), np.float64))


def _add_outputs(graph: _Graph, targets: list[Json], slots: str) -> None:
    first = 0
    for target in targets:
        suffix = f"_{target['name']}" if len(targets) > 1 else ""
        if "categories" not in target:
            graph.output("prediction" + suffix, graph.columns(slots, first), TensorProto.DOUBLE)
            first += 1
            continue
        classes = np.array(categories_of(target), object if target["labels"] == "text" else None)
        shares = graph.columns(slots, range(first, first + len(classes)))
        best = graph.add("ArgMax", shares, axis=1, keepdims=0)
        label = graph.add("Gather", graph.constant(classes, classes.dtype), best)
        graph.output("prediction" + suffix, label, helper.np_dtype_to_tensor_dtype(classes.dtype))
        graph.output("probabilities" + suffix, shares, TensorProto.DOUBLE, [len(classes)])
        first += len(classes)


def onnx_model(document: Json) -> onnx.ModelProto:
    graph = _Graph()
    cells = _add_inputs(graph, document["features"])
    _add_outputs(graph, document["targets"], _add_trees(graph, document, cells))
    return helper.make_model(
        helper.make_graph(graph.nodes, "weald", graph.inputs, graph.outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_ML, 3)],
        ir_version=8,
        producer_name="weald",
    )
