"""The processor time of `lexmed evaluate`, with each process's start: `python benchmarks/evaluation.py [TABLE]`.

The cohort is 800 drawn patients, and TABLE is timed as well. The peer is scikit-learn cross-validating one random
forest on the drawn patients. Exits with 1 if their evaluation without rivals takes over three times as long as that.
"""

import sys
import tempfile
from pathlib import Path

from large_tables import measure, write_patients

PATIENTS = 800
TARGET = 3
PEER = """import sys, pandas
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_predict
frame = pandas.read_csv(sys.argv[1])
features = pandas.get_dummies(frame.drop(columns=["id", "outcome"]))
cross_val_predict(RandomForestClassifier(200, min_samples_leaf=3), features, frame["outcome"], cv=5)"""


def main(*tables: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        home, drawn = Path(folder), Path(folder) / "drawn.csv"
        write_patients(drawn, PATIENTS)
        peer, _memory = measure(["-c", PEER, str(drawn)], home)
        print(f"{'one random forest':<32}{peer:5.1f} s")
        ratios = []
        for table in (drawn, *map(Path, tables)):
            for options in (["--no-rivals"], []):
                taken, _memory = measure(["-m", "lexmed", "evaluate", str(table), *options], home)
                ratios.append(taken / peer)
                print(f"{' '.join([table.name, *options]):<32}{taken:5.1f} s {ratios[-1]:4.1f} x the peer", flush=True)
    return int(ratios[0] > TARGET)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
