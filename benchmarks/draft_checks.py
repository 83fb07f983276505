"""The processor time of a draft's checks and of its advice, with and without rules that tie tests together.

    python benchmarks/draft_checks.py

The peer of each draft is the shipped knowledge in the same run. The advice is a whole briefing for each of 200 drawn
patients. Exits with 1 if the checks of a draft take over 10 s, or if the one rule doubles the median of the advice.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np
from drawn_patients import at_every_stage
from live_update import TIE

from knowledge.appendicitis import shipped_base
from knowledge.base.catalogue import Finding, Option
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.base.workup import DiagnosticTest
from knowledge.changes.checks import check_draft
from knowledge.clinical.briefing import brief
from knowledge.clinical.checks.workload import workload
from knowledge.engine import fit, parse

PATIENTS = 200
MOST_SECONDS = 10


def with_rules(base: KnowledgeBase, text: str) -> KnowledgeBase:
    return replace(base, rules=(*base.rules, *parse(text, base.catalogue.variables()).rules))


def with_two_tests_of_ten_results(base: KnowledgeBase) -> KnowledgeBase:
    """Return the base with two invented tests that are cheap, open to everyone and tied to each other."""
    names, section = ("first", "second"), base.catalogue.finding("ct").section
    options = tuple(Option(f"grade{grade}", {"en": f"grade {grade}"}) for grade in range(10))
    findings = [Finding(name, labels={"en": name}, section=section, variable=name, options=options) for name in names]
    tests = [DiagnosticTest(name, {"en": name}, reveals=(name,)) for name in names]
    matrix = base.cost_matrix()
    base = replace(
        base,
        catalogue=replace(base.catalogue, findings=(*base.catalogue.findings, *findings)),
        tests=(*base.tests, *tests),
        cost_matrices={
            **base.cost_matrices,
            matrix.name: replace(matrix, tests={**matrix.tests, "first": 50, "second": 50}),
        },
    )
    rules = """P([first=grade9] | [Bef4=inflamed]) = 0.5; P([second=grade9] | [Bef4=inflamed]) = 0.5;
        P([second=grade0] | [Bef4=negative] AND [first=grade0]) = 0.8;"""
    return with_rules(base, rules)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> int:
    shipped = shipped_base()
    drafts = {
        "shipped": shipped,
        "one rule ties MRI to CT": with_rules(shipped, TIE),
        "two tied tests of ten": with_two_tests_of_ten_results(shipped),
    }
    fitted = {name: Knowledge(base, fit(base.rule_set())) for name, base in drafts.items()}
    cases = at_every_stage(fitted["shipped"], PATIENTS, np.random.default_rng(1))
    checks = {
        name: seconds(partial(check_draft, knowledge, fitted["shipped"], lambda share: None))
        for name, knowledge in fitted.items()
    }
    advice: dict[str, list[float]] = {name: [] for name in fitted}
    for row in range(PATIENTS):
        for name, knowledge in fitted.items():
            advice[name].append(seconds(partial(brief, knowledge, cases.readings(knowledge.catalogue, row))))
    ratios = {name: median(taken) / median(advice["shipped"]) for name, taken in advice.items()}
    for name, taken in advice.items():
        print(
            f"{name:<24} checks {checks[name]:4.1f} s; {workload(fitted[name]).pairs:5.0f} pairs; advice: median "
            f"{1000 * median(taken):5.1f} ms, {ratios[name]:3.1f} x shipped, slowest {1000 * max(taken):4.0f} ms"
        )
    return int(max(checks.values()) > MOST_SECONDS or ratios["one rule ties MRI to CT"] > 2)


if __name__ == "__main__":
    sys.exit(main())
