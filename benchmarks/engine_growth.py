"""How the fit's time grows with the work. The sizes are each other's peers.

python -m benchmarks.engine_growth
"""

import sys
from contextlib import suppress
from functools import partial

from threadpoolctl import threadpool_limits

from benchmarks.engine_workloads import race
from knowledge.engine import Conflict, Is, Rule, RuleSet, Variable, fit

MOST_GROWTH = 2
"""Of the time for each rule, from the size at which it is least to that at which it is most."""


def _over(count: int, rules: list[Rule]) -> RuleSet:
    return RuleSet(tuple(Variable(f"x{i}", ("y", "n")) for i in range(count + 1)), tuple(rules))


def _yes(number: int) -> Is:
    return Is(f"x{number}", "y")


def leaves(count: int) -> RuleSet:
    return _over(count, [Rule(_yes(i), _yes(0), 0.6, 0.7) for i in range(1, count + 1)])


def chain(count: int) -> RuleSet:
    links = [Rule(_yes(i + 1), _yes(i), 1, 1) for i in range(count)]
    return _over(count, [Rule(_yes(0), None, 0.5, 0.5), *links, Rule(_yes(count), None, 0.2, 0.2)])


def _attempt(rule_set: RuleSet) -> None:
    with suppress(Conflict):
        fit(rule_set)


def main() -> int:
    reached = []
    for work, make, sizes in [
        ("interval rules from one variable to leaves", leaves, (1000, 3000, 10_000)),
        ("certain implications in a conflict", chain, (100, 300)),
    ]:
        with threadpool_limits(1):
            seconds = race(5, *(partial(_attempt, make(size)) for size in sizes))
        rates = [each / size for size, each in zip(sizes, seconds, strict=True)]
        growth = max(rates) / min(rates)
        times = ", ".join(f"{size:,} in {each:.2f} s" for size, each in zip(sizes, seconds, strict=True))
        print(f"{work}: {times}; the time for each rule varies {growth:.1f}x (target: at most {MOST_GROWTH}x)")
        reached.append(growth <= MOST_GROWTH)
    return 0 if all(reached) else 1


if __name__ == "__main__":
    sys.exit(main())
