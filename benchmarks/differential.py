"""How often the differential holds the diagnosis: `python benchmarks/differential.py FOLDER`.

FOLDER holds the table of visits. Each year is ranked from the counts of the other three. The visits are those with a
disease of the differential and no upper pain. Exits with 1 if the shipped recipe lists the diagnosis in under 67%.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from knowledge.appendicitis import shipped_base
from knowledge.appendicitis.visits import FILE, MEASURED, VOLUNTEERED, Visits, read_visits, with_counted
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.cases import band_indices
from knowledge.clinical.ranking import MOST, Ranker
from knowledge.engine import fit
from knowledge.learning.wilson import wilson

REQUIRED = 0.67
BASE = shipped_base()
NAMES = [disease.name for disease in BASE.differential.diseases]

Method = Callable[[Visits, Visits], np.ndarray]
"""From the visits to count and those to rank, the indices of each one's first diseases."""


def shipped_recipe(counted: Visits, ranked: Visits) -> np.ndarray:
    base = replace(BASE, differential=with_counted(BASE.differential, BASE.catalogue, counted))
    return Ranker(Knowledge(base, fit(base.rule_set()))).rank(ranked.cases)[:, 1:]


def naive_bayes(findings: Sequence[str], counted: Visits, ranked: Visits) -> np.ndarray:
    """On the counts alone, with one added to each. Unlike the product, it takes an empty cell for a “no”."""
    catalogue = BASE.differential.catalogue_in(BASE.catalogue)
    ill = np.array([counted.diagnoses == name for name in NAMES])
    with np.errstate(divide="ignore"):
        scores = np.tile(np.log(ill.sum(axis=1)), (len(ranked.cases), 1))
    for finding in map(catalogue.finding, findings):
        seen, asked = (band_indices(finding, visits.cases) for visits in (counted, ranked))
        values = np.unique([*seen, *asked])
        counts = 1 + ill.astype(float) @ (seen[:, None] == values)
        scores += np.log(counts / counts.sum(axis=1, keepdims=True)).T[np.searchsorted(values, asked)]
    return np.argsort(-scores, axis=1)[:, :MOST]


def places(method: Method, visits: Visits) -> np.ndarray:
    """Return for each judged visit and each place of its list whether the diagnosis stands there."""
    judged, found = np.isin(visits.diagnoses, NAMES) & ~visits.upper_pain, []
    for year in np.unique(visits.years):
        ranked = visits.take(judged & (visits.years == year))
        truth = np.array([NAMES.index(name) for name in ranked.diagnoses])
        found.append(method(visits.take(visits.years != year), ranked) == truth[:, None])
    return np.vstack(found)


METHODS: dict[str, Method] = {
    "shipped recipe": shipped_recipe,
    "naive Bayes": partial(naive_bayes, (*MEASURED, *VOLUNTEERED, "vomiting")),
    "age and sex alone": partial(naive_bayes, ("age", "sex")),
    "frequency alone": partial(naive_bayes, ()),
}


def main(folder: str) -> int:
    visits, shares = read_visits(Path(folder) / FILE, BASE.catalogue), {}
    print(f"{'':18} first  first three  first five (95% interval)")
    for name, method in METHODS.items():
        found = places(method, visits)
        first, three, shares[name] = (found[:, :count].any(axis=1).mean() for count in (1, 3, MOST))
        low, high = wilson(shares[name], len(found))
        print(f"{name:18} {first:5.1%}  {three:11.1%}  {shares[name]:10.1%} ({low:.1%} to {high:.1%})")
    print(f"{len(found)} visits")
    return int(shares["shipped recipe"] < REQUIRED)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
