"""A scikit-learn forest as an ONNX graph. skl2onnx 1.20 cannot import scikit-learn 1.10."""

from collections import defaultdict
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper


def to_onnx(forest: Any) -> ModelProto:
    """Its output has each class's probability, or the value."""
    parts: defaultdict[str, list[Any]] = defaultdict(list)
    for index, estimator in enumerate(forest.estimators_):
        tree = estimator.tree_
        is_leaf, values = tree.feature < 0, tree.value[:, 0]
        leaves, slots = np.nonzero(values * is_leaf[:, np.newaxis])
        cuts = tree.threshold.astype(np.float32)
        arrays = {
            "nodes_treeids": np.full(tree.node_count, index),
            "nodes_nodeids": np.arange(tree.node_count),
            "nodes_modes": np.where(is_leaf, b"LEAF", b"BRANCH_LEQ"),
            "nodes_featureids": tree.feature.clip(0),
            "nodes_values": np.where(cuts > tree.threshold, np.nextafter(cuts, -np.inf), cuts),
            "nodes_truenodeids": tree.children_left.clip(0),
            "nodes_falsenodeids": tree.children_right.clip(0),
            "target_treeids": np.full(len(leaves), index),
            "target_nodeids": leaves,
            "target_ids": slots,
            "target_weights": values[leaves, slots] / len(forest.estimators_),
        }
        for name, array in arrays.items():
            parts[name] += array.tolist()

    width = int(getattr(forest, "n_classes_", 1))
    node = helper.make_node(
        "TreeEnsembleRegressor", ["X"], ["Y"], domain="ai.onnx.ml", n_targets=width, **parts
    )
    rows = helper.make_tensor_value_info("X", TensorProto.FLOAT, [None, forest.n_features_in_])
    scores = helper.make_tensor_value_info("Y", TensorProto.FLOAT, [None, width])
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    graph = helper.make_graph([node], "forest", [rows], [scores])
    return helper.make_model(graph, opset_imports=versions, ir_version=8)
