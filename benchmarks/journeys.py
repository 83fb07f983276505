"""A simulation: patients drawn from the model follow the advice to its end. `python benchmarks/journeys.py [PATIENTS]`

No cohort has second examinations. The model both makes these patients and advises them, so the figures show what the
pathway does if the model is right, and nothing about whether it is. Only the course changes while a patient waits.
"""

import sys
from dataclasses import replace

import numpy as np

from knowledge.appendicitis.fitted import shipped_knowledge
from knowledge.base.catalogue import HOME, OPERATE, STAY
from knowledge.clinical.cases import Cases
from knowledge.clinical.journeys import MOST_STEPS, follow
from knowledge.clinical.synthetic import draw_cases, with_presumed

HEAD = ("Hours", "Ultrasounds", "CT or MRI", "Observed", "Ill sent home", "Well operated", "Left to a specialist")


def main(total: int = 10_000) -> None:
    knowledge, rng = shipped_knowledge(), np.random.default_rng(0)
    base, catalogue = knowledge.base, knowledge.catalogue
    whole = draw_cases(knowledge, total, rng)
    revealed = [name for test in base.cost_matrix().tests for name in base.test(test).reveals]
    first = with_presumed(base, whole.without(catalogue.with_parts(revealed)))
    ill, child = whole.outcomes @ catalogue.ill, whole.values["age"] < 18
    joint = knowledge.model.joint([catalogue.outcome_variable, catalogue.finding("course").variable])
    limits = whole.outcomes @ (joint / joint.sum(axis=1, keepdims=True)).cumsum(axis=1)
    courses = [(rng.random((total, 1)) > limits).sum(axis=1).astype(np.int8) for _step in range(MOST_STEPS)]

    def results(step: int) -> Cases:
        return replace(whole, values={**whole.values, "course": courses[step]})

    def report(name: str, kinds: np.ndarray, tests: np.ndarray) -> None:
        done = {test.name: tests[:, index] for index, test in enumerate(base.tests)}
        hours = tests @ [test.hours for test in base.tests]
        counts = done["ultrasound"] + done["repeat_ultrasound"], done["ct"] + done["mri"], done["re_examination"] > 0
        for who, rows in (("children", child), ("adults", ~child)):
            shares = [(kinds == HOME)[rows & ill], (kinds == OPERATE)[rows & ~ill], (kinds == STAY)[rows]]
            cells = [f"{hours[rows].mean():.1f}", *(f"{100 * each[rows].mean():.0f}" for each in counts)]
            print(f"| {name}, {who} | " + " | ".join([*cells, *(f"{each.mean():.1%}" for each in shares)]) + " |")

    print("| Pathway | " + " | ".join(HEAD) + " |\n|---" + "|--:" * len(HEAD) + "|")
    kinds = np.array([*catalogue.kinds.values(), ""])
    for name, unavailable in (("Lexmed", ()), ("Lexmed without MRI", ("mri",))):
        journeys = follow(knowledge, first, results, np.full(total, base.prior_for().prevalence), unavailable)
        report(name, kinds[journeys.choices], journeys.tests)
    scan = np.array(catalogue.finding("ct").states)[np.where(child, whole.values["mri"], whole.values["ct"])]
    scanned = np.select([scan == "normal", np.isin(scan, ["uncomplicated", "complicated"])], [HOME, OPERATE], STAY)
    tests = np.column_stack([(test.name == "mri") * child + (test.name == "ct") * ~child for test in base.tests])
    report("Scan everyone", scanned, tests.astype(int))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
