"""Draws the forest fit times of `bench/run forest --json FILE`: bench/chart.py FILE > chart.svg"""

import json
import sys
from pathlib import Path

from report import Results, counts_as_peer
from suites import SUITES
from timing import spell_seconds

ROW, LEFT, LONGEST, TOP = 44, 90, 430, 40
OURS, THEIRS = "#0072b2", "#b8bec6"


def bar(y: int, share: float, colour: str, label: str) -> str:
    width = LONGEST * share
    return (
        f'<rect x="{LEFT}" y="{y}" width="{width:.1f}" height="15" fill="{colour}"/>'
        f'<text x="{LEFT + width + 6:.1f}" y="{y + 12}">{label}</text>'
    )


def draw_case(y: int, name: str, results: Results) -> str:
    case = SUITES["forest"].cases[name]
    theirs, peer = min(
        (figures["fit"]["best"], program)
        for program, figures in results.items()
        if "fit" in figures and counts_as_peer(program, results, case)
    )
    ours = results["weald"]["fit"]["best"]
    longest = max(ours, theirs)
    return (
        f'<text x="{LEFT - 10}" y="{y + 20}" text-anchor="end">{name}</text>'
        + bar(y, ours / longest, OURS, f"weald, {spell_seconds(ours)} ({theirs / ours:.1f}×)")
        + bar(y + 17, theirs / longest, THEIRS, f"{peer}, {spell_seconds(theirs)}")
    )


def main() -> None:
    cases = json.loads(Path(sys.argv[1]).read_text())["forest"]
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + LONGEST + 130}" '
        f'height="{TOP + ROW * len(cases)}" font-family="sans-serif" font-size="12">'
        '<rect width="100%" height="100%" fill="white"/>'
        f'<text x="{LEFT}" y="24" font-size="14" font-weight="bold">'
        "Time to fit a forest, beside the fastest peer</text>"
    )
    for index, (name, results) in enumerate(cases.items()):
        print(draw_case(TOP + ROW * index, name, results))
    print("</svg>")


if __name__ == "__main__":
    main()
