"""Time and peak memory of `lexmed diagnose --file` and `lexmed induce` as the table grows tenfold.

    python benchmarks/large_tables.py [--rows 100000]

The patients are drawn at every stage of the pathway. Each command runs in a process of its own, on one thread. The
peer is pandas loading the same file and writing it out again, the least that any tool for tables has to do. A tenth
of the rows is also read from an xlsx workbook, beside openpyxl. Exits with 1 if `diagnose --file` takes over 6 times
as long as pandas or over 200 MiB, if `lexmed.diagnose` is slower than that command, if another command passes 1 GiB,
if ten times the rows take more than twelve times as long, or if a workbook takes over half of openpyxl's time.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEER = "import os, sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(os.devnull)"
WORKBOOK_PEER = """import sys, openpyxl
for row in openpyxl.load_workbook(sys.argv[1], read_only=True).active.values: pass"""
WORKBOOK = """import sys
from knowledge.appendicitis import shipped_base
from knowledge.tables import read_table
read_table(sys.argv[1], shipped_base().catalogue).require_readable()"""
TO_WORKBOOK = """import sys, pathlib, pandas
from knowledge.tables.writing import xlsx_bytes
frame = pandas.read_csv(sys.argv[1])
pathlib.Path(sys.argv[2]).write_bytes(xlsx_bytes(list(frame), frame.itertuples(index=False)))"""
FRAME = "import sys, pandas, lexmed; lexmed.diagnose(pandas.read_csv(sys.argv[1]))"


def write_patients(path: Path, rows: int) -> None:
    import numpy as np
    import pandas as pd
    from drawn_patients import at_every_stage

    from knowledge.appendicitis.fitted import shipped_knowledge

    knowledge, rng = shipped_knowledge(), np.random.default_rng(1)
    catalogue = knowledge.catalogue
    for start in range(0, rows, 50_000):
        cases = at_every_stage(knowledge, min(50_000, rows - start), rng)
        frame = pd.DataFrame({"id": np.arange(len(cases)) + start})
        for name, column in cases.values.items():
            finding = catalogue.finding(name)
            cells = pd.Series(column if finding.scale else np.array(finding.states)[column])
            # Many values lie just under a guard's limit, and the reader takes a heap of 99s for “not examined”.
            cells = cells.replace(99, 98)
            if name in cases.censored:
                # The index -1, for a range that is open below, picks the last sign.
                cells = np.array(["", ">", "<"])[cases.censored[name]] + cells.astype(str)
            header = f"{name} (%)" if catalogue.whole_of(finding) else name
            frame[header] = cells.where(cases.examined(name))
        frame["outcome"] = np.array(catalogue.outcome_names)[cases.outcomes.argmax(axis=1)]
        frame.to_csv(path, mode="a", header=not start, index=False)


def measure(arguments: list[str], home: Path) -> tuple[float, float]:
    """Processor seconds, and peak memory in MiB."""
    inherited = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
    own = {"LEXMED_HOME": str(home), "PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryFile() as messages:
        child = subprocess.Popen(
            [sys.executable, *arguments], env=inherited | own, stdout=subprocess.DEVNULL, stderr=messages
        )
        _pid, status, usage = os.wait4(child.pid, 0)
        if status:
            messages.seek(0)
            sys.exit(messages.read().decode())
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def from_workbook(table: str, rows: int, home: Path) -> bool:
    book = str(home / "cases.xlsx")
    measure(["-c", TO_WORKBOOK, table, book], home)
    work = {
        "xlsx, openpyxl's values": ["-c", WORKBOOK_PEER, book],
        "xlsx, read as cases": ["-c", WORKBOOK, book],
        "xlsx, diagnose --file": ["-m", "lexmed", "diagnose", "--file", book],
    }
    print(f"{rows:,} rows, with each process's start")
    times = {}
    for name, command in work.items():
        times[name], memory = measure(command, home)
        print(f"{name:<24}{times[name]:6.1f} s {rows / times[name]:8,.0f} rows a second {memory:5.0f} MiB", flush=True)
    return 2 * times["xlsx, read as cases"] <= times["xlsx, openpyxl's values"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--write", type=Path, help="only write the table, to this new file")
    options = parser.parse_args()
    if options.write:
        write_patients(options.write, options.rows)
        return 0
    within = True
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        tables = {rows: str(home / f"{rows}.csv") for rows in (options.rows // 10, options.rows)}
        for rows, table in tables.items():
            # In a child, because peak memory is inherited. This also fits the shipped knowledge once.
            measure([__file__, "--rows", str(rows), "--write", table], home)
        work = {
            "pandas, read and write": ["-c", PEER],
            "diagnose --file": ["-m", "lexmed", "diagnose", "--file"],
            "lexmed.diagnose": ["-c", FRAME],
            "diagnose --json --file": ["-m", "lexmed", "diagnose", "--json", "--file"],
            "induce": ["-m", "lexmed", "induce", "--out", str(home / "rules.pit")],
        }
        print(f"{options.rows:,} rows, {Path(tables[options.rows]).stat().st_size / 2**20:.0f} MiB")
        times, peaks = {}, {}
        for name, command in work.items():
            (small, _memory), (large, memory) = (measure([*command, table], home) for table in tables.values())
            times[name], peaks[name] = large, memory
            peer = times["pandas, read and write"]
            within &= command == ["-c", PEER] or (memory < 1024 and large < 12 * small)
            print(
                f"{name:<24}{large:6.1f} s {large / peer:5.1f} x pandas "
                f"{large / small:5.1f} x a tenth of the rows {memory:5.0f} MiB",
                flush=True,
            )
        within &= times["lexmed.diagnose"] <= times["diagnose --file"] <= 6 * peer and peaks["diagnose --file"] <= 200
        within &= from_workbook(tables[options.rows // 10], options.rows // 10, home)
    return 0 if within else 1


if __name__ == "__main__":
    sys.exit(main())
