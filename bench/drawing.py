"""Times a picture of a 10,000-node tree against Graphviz: python bench/drawing.py [--nodes N].

Both programs start from a file and end with an SVG of the whole tree, with the same texts. Graphviz
gets the lighter task, as its picture has no bars and its texts come ready wrapped.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import weald
from timing import measure, print_table, spell_seconds


def tree_of(nodes: int) -> weald.DecisionTreeClassifier:
    random = np.random.default_rng(0)
    X = random.random((20 * nodes, 8)).round(3)
    y = (X[:, :4].sum(axis=1) + random.normal(0, 0.3, len(X))).round().clip(1, 3).astype(int)
    return weald.DecisionTreeClassifier(max_leaf_nodes=nodes // 2 + 1, random_state=0).fit(X, y)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10_000)
    parser.add_argument("--command", default="weald", help="the weald program to time")
    parser.add_argument("--limit", type=float, default=600, help="seconds to wait for Graphviz")
    arguments = parser.parse_args()

    model = tree_of(arguments.nodes)
    with tempfile.TemporaryDirectory() as folder:

        def seconds(*command: str, limit: float | None = None) -> float:
            return measure(
                lambda: subprocess.run(command, cwd=folder, check=True, timeout=limit)
            ).best

        model.save(Path(folder, "tree.weald"))
        model.plot(Path(folder, "tree.dot"), max_depth=model.get_depth(), direction="down")
        whole = ["--max-depth", str(model.get_depth()), "--direction", "down"]
        ours = seconds(arguments.command, "plot", "tree.weald", *whole, "-o", "weald.svg")
        try:
            theirs = seconds("dot", "-Tsvg", "tree.dot", "-o", "dot.svg", limit=arguments.limit)
            bound = ""
        except subprocess.TimeoutExpired:
            theirs, bound = arguments.limit, "over "

    row = [spell_seconds(ours), bound + spell_seconds(theirs), f"{bound}{theirs / ours:.0f}×"]
    print_table(
        ["Nodes", "weald plot", "dot", "Ratio"], [[f"{2 * model.get_n_leaves() - 1:,}", *row]]
    )


if __name__ == "__main__":
    main()
