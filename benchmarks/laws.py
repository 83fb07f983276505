"""Search the shipped knowledge for breaches of its laws: `python benchmarks/laws.py [PATIENTS] [SEED]`.

Every patient is advised in each setting. Half of them have every test on offer, and the rest lack one or several.
"""

import sys
from collections import Counter

from knowledge.appendicitis.fitted import shipped_knowledge
from knowledge.clinical.checks.law_search import search
from knowledge.clinical.checks.pathway_checks import describe

BATCH = 20_000


def main(total: int = 200_000, seed: int = 1) -> int:
    knowledge = shipped_knowledge()
    tests = tuple(test.name for test in knowledge.base.tests if test.reveals)
    shortages = [*((name,) for name in tests), ("ct", "mri"), ("ultrasound", "ct", "mri"), tests]
    counts: Counter[str] = Counter()
    for start in range(0, total, BATCH):
        for found in search(knowledge, min(BATCH, total - start), [()] * len(shortages) + shortages, seed + start):
            counts[found.law.label] += found.count
            if found.smallest:
                print(f"{found.law.label}. {describe(found.smallest)}", flush=True)
    for law, count in counts.items():
        print(f"{count:6d} of {total} break: {law}")
    return int(counts.total() > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
