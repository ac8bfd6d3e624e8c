"""Reading CSV beside pyarrow, and how `weald predict` grows with its input.

    python bench/reading.py [--megabytes 250] [--only read|growth] [--command build/release/weald]

Each run is a new process, and the best of a few counts. weald's time is that of the whole
`weald columns` process; pyarrow's is that of its `read_csv` call alone.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from timing import THREADS, clock, print_table, spell_seconds

EXAMPLES = Path(__file__).parents[1] / "examples" / "data"
ROWS_IN_PIECE = 50_000
MEGABYTE = 1_000_000
RUNS = 3
HEX_DIGITS = b"0123456789abcdef"
PYARROW_SCRIPT = f"""
import sys, time, pyarrow, pyarrow.csv
pyarrow.set_cpu_count({THREADS})
start = time.perf_counter()
table = pyarrow.csv.read_csv(sys.argv[1])
print(time.perf_counter() - start)
"""


def resampled(name: str) -> pd.DataFrame:
    frame = pd.read_csv(EXAMPLES / f"{name}.csv", keep_default_na=False)
    return frame.sample(ROWS_IN_PIECE, replace=True, random_state=0)


def doubles() -> pd.DataFrame:
    return pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS_IN_PIECE, 20))).add_prefix("x")


def events() -> pd.DataFrame:
    random = np.random.default_rng(0)
    seconds = random.integers(1_500_000_000, 1_700_000_000, ROWS_IN_PIECE)
    return pd.DataFrame(
        {
            "time": pd.to_datetime(seconds, unit="s"),
            "shop": [f"Shop {n}, Main St" for n in random.integers(0, 5000, ROWS_IN_PIECE)],
            "items": random.integers(1, 30, ROWS_IN_PIECE),
            "amount": random.lognormal(3, 1, ROWS_IN_PIECE).round(2),
        }
    )


def with_row_ids(path: Path, megabytes: float) -> None:
    """Each row gets a random code of 16 hexadecimal digits."""
    write_repeated(events().assign(order="#" * 16), path, megabytes)
    table = np.fromfile(path, np.uint8)
    digits = table == ord("#")
    table[digits] = np.random.default_rng(0).choice(
        np.frombuffer(HEX_DIGITS, np.uint8), digits.sum()
    )
    with path.open("wb") as file:
        table.tofile(file)
        os.fsync(file.fileno())


TABLES: dict[str, Callable[[Path, float], None]] = {
    "diamonds: short numbers": lambda *where: write_repeated(resampled("diamonds"), *where),
    "credit_g: mostly categories": lambda *where: write_repeated(resampled("credit_g"), *where),
    "doubles of 17 digits": lambda *where: write_repeated(doubles(), *where),
    "timestamps and quoted text": lambda *where: write_repeated(events(), *where),
    "the same, with row ids": with_row_ids,
}


def write_repeated(frame: pd.DataFrame, path: Path, megabytes: float) -> None:
    header, _, rows = frame.to_csv(index=False).encode().partition(b"\n")
    with path.open("wb") as file:
        file.write(header + b"\n")
        while (room := int(megabytes * MEGABYTE) - file.tell()) > 1000:
            file.write(rows[: rows.rfind(b"\n", 0, room) + 1])
        os.fsync(file.fileno())  # Or the kernel would write it out during the timings.


def run(command: str, *arguments: object) -> None:
    call = [command, *map(str, arguments), "--quiet", "--threads", str(THREADS)]
    subprocess.run(call, check=True, stdout=subprocess.DEVNULL)


def time_and_peak(command: str, *arguments: object) -> list[str]:
    """GNU time measures the peak, as a child of this process would inherit this one's."""
    with tempfile.NamedTemporaryFile("r") as log:
        _, seconds = clock(lambda: run("time", "-f", "%M", "-o", log.name, command, *arguments))
        return [spell_seconds(seconds), f"{int(log.read()) * 1024 / MEGABYTE:.0f} MB"]


def compare_reading(command: str, path: Path, megabytes: float) -> None:
    rows = []
    for name, write in TABLES.items():
        write(path, megabytes)
        ours = min(clock(lambda: run(command, "columns", path))[1] for _ in range(RUNS))
        peer = [sys.executable, "-c", PYARROW_SCRIPT, str(path)]
        theirs = min(float(subprocess.check_output(peer)) for _ in range(RUNS))
        rows.append([name, spell_seconds(ours), spell_seconds(theirs), f"{theirs / ours:.2f}x"])
    print_table([f"{megabytes:g} MB, {THREADS} threads", "weald", "pyarrow", "ratio"], rows)


def show_growth(command: str, path: Path, megabytes: float) -> None:
    model = path.with_suffix(".weald")
    run(command, "train", EXAMPLES / "credit_g.csv", "-o", model, "--trees", 10)
    rows = []
    for size in (megabytes / 10, megabytes):
        write_repeated(resampled("credit_g"), path, size)
        reading = time_and_peak(command, "columns", path)
        rows.append([f"{size:g} MB", *reading, *time_and_peak(command, "predict", model, path)])
    print_table(["credit_g", "columns", "its peak", "predict, 10 trees", "its peak"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=250)
    parser.add_argument("--only", choices=["read", "growth"])
    parser.add_argument("--command", default=os.environ.get("WEALD_COMMAND", "weald"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, part in (("read", compare_reading), ("growth", show_growth)):
            if options.only in (None, name):
                part(options.command, Path(folder) / "table.csv", options.megabytes)


if __name__ == "__main__":
    main()
