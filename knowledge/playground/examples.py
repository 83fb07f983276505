"""Classic problems to start from, each showing one thing about maximum entropy, conflicts or networks."""

import re
from dataclasses import dataclass

from knowledge.i18n import gettext_noop


@dataclass(frozen=True)
class Example:
    title: str
    lesson: str
    text: str


def _rules(*statements: str) -> str:
    """Spell out statements over yes/no variables, in which `<Rain>` is short for `[Rain=yes]`."""
    body = "".join(f"{statement};\n" for statement in statements)
    names = dict.fromkeys(re.findall(r"<(\w+)>", body))
    return "".join(f"var {name}{{yes, no}};\n" for name in names) + "\n" + re.sub(r"<(\w+)>", r"[\1=yes]", body)


def _test(prevalence: str, sensitivity: str, false_alarms: str, *queries: str) -> str:
    return _rules(
        f"P(<Disease>) = {prevalence}",
        f"P(<Positive> | <Disease>) = {sensitivity}",
        f"P(<Positive> | NOT <Disease>) = {false_alarms}",
        "QP(<Disease> | <Positive>)",
        *queries,
    )


def _penguins(birds_fly: str) -> str:
    return _rules(
        "P(<Bird> | <Penguin>) = 1",
        f"P(<Flies> | <Bird>) = {birds_fly}",
        "P(<Flies> | <Penguin>) = 0",
        "QP(<Flies> | <Penguin>)",
        "QP(<Penguin>)",
        "QP(<Bird>)",
    )


_ALARM_NETWORK = """\
network alarm { }
variable Burglary { type discrete [2] { yes, no }; }
variable Earthquake { type discrete [2] { yes, no }; }
variable Alarm { type discrete [2] { yes, no }; }
variable John { type discrete [2] { yes, no }; }
variable Mary { type discrete [2] { yes, no }; }

probability (Burglary) { table 0.001, 0.999; }
probability (Earthquake) { table 0.002, 0.998; }
probability (Alarm | Burglary, Earthquake) {
  (yes, yes) 0.95, 0.05;
  (yes, no) 0.94, 0.06;
  (no, yes) 0.29, 0.71;
  (no, no) 0.001, 0.999;
}
probability (John | Alarm) { (yes) 0.9, 0.1; (no) 0.05, 0.95; }
probability (Mary | Alarm) { (yes) 0.7, 0.3; (no) 0.01, 0.99; }
"""

EXAMPLES = {
    "modus-ponens": Example(
        gettext_noop("Modus ponens"),
        gettext_noop("The rules leave a range open, and maximum entropy picks one value in it."),
        _rules("P(<A>) = 0.6", "P(<B> | <A>) = 0.3", "QP(<B>)"),
    ),
    "one-conditional": Example(
        gettext_noop("One conditional"),
        gettext_noop("A rule makes its own condition a little less likely."),
        _rules("P(<B> | <A>) = 0.9", "QP(<A>)", "QP(<B>)"),
    ),
    "interval": Example(
        gettext_noop("An interval"),
        gettext_noop("The fit takes the end that says least."),
        _rules("P(<A>) = [0.6, 0.9]", "QP(<A>)"),
    ),
    "indifference": Example(
        gettext_noop("Indifference"),
        gettext_noop("What no rule connects comes out independent."),
        _rules("P(<A>) = 0.3", "P(<B>) = 0.8", "QP(<A> AND <B>)"),
    ),
    "disjunction": Example(
        gettext_noop("A disjunction"),
        gettext_noop("A rule may be about any formula."),
        _rules("P(<A>) = 0.5", "P(<A> OR <B>) = 0.8", "QP(<B>)"),
    ),
    "base-rate": Example(
        gettext_noop("Base rate"),
        gettext_noop("Most positive results are false when the disease is uncommon."),
        _test("0.01", "0.8", "0.1"),
    ),
    "antigen": Example(
        gettext_noop("Antigen test"),
        gettext_noop("A sensitive test is better at ruling out than at ruling in."),
        _test("0.01", "0.95", "0.06", "QP(<Disease> | NOT <Positive>)"),
    ),
    "tumour-marker": Example(
        gettext_noop("Tumour marker"),
        gettext_noop("A marker that most healthy people have tells almost nothing."),
        _test("0.0021", "0.95", "0.75"),
    ),
    "rare-condition": Example(
        gettext_noop("A rare disease"),
        gettext_noop("Rules hold exactly, however rare their condition."),
        _test("0.00002", "0.9", "0.001"),
    ),
    "roadworks": Example(
        gettext_noop("Roadworks"),
        gettext_noop("Two effects of one cause are evidence for each other."),
        _rules(
            "P(<Roadworks>) = 0.6",
            *(f"P(<{name}> | <Roadworks>) = 0.7" for name in ("LateA", "LateB")),
            *(f"P(<{name}> | NOT <Roadworks>) = 0.1" for name in ("LateA", "LateB")),
            "QP(<LateA>)",
            "QP(<Roadworks> | <LateA>)",
            "QP(<LateB> | <LateA>)",
        ),
    ),
    "alarm-rules": Example(
        gettext_noop("Burglar alarm, as rules"),
        gettext_noop("Nothing here says that burglary and earthquake are independent."),
        _rules(
            "P(<Burglary>) = 0.001",
            "P(<Earthquake>) = 0.002",
            "P(<Alarm> | <Burglary> AND <Earthquake>) = 0.95",
            "P(<Alarm> | <Burglary> AND NOT <Earthquake>) = 0.94",
            "P(<Alarm> | NOT <Burglary> AND <Earthquake>) = 0.29",
            "P(<Alarm> | NOT <Burglary> AND NOT <Earthquake>) = 0.001",
            "P(<John> | <Alarm>) = 0.9",
            "P(<John> | NOT <Alarm>) = 0.05",
            "P(<Mary> | <Alarm>) = 0.7",
            "P(<Mary> | NOT <Alarm>) = 0.01",
            "QP(<Burglary> | <John> AND <Mary>)",
        ),
    ),
    "alarm-network": Example(
        gettext_noop("Burglar alarm, as a network"),
        gettext_noop("The graph does say so, and the answer shifts slightly."),
        _ALARM_NETWORK,
    ),
    "tweety": Example(
        gettext_noop("Tweety"),
        gettext_noop("Nearly all birds fly, which leaves room for penguins."),
        _penguins("[0.95, 1]"),
    ),
    "strict-tweety": Example(
        gettext_noop("Strict Tweety"),
        gettext_noop("A conflict: if all birds fly, there can be no penguin."),
        _penguins("1"),
    ),
    "plain-clash": Example(
        gettext_noop("A plain clash"),
        gettext_noop("A conflict: two values for one probability."),
        _rules("P(<A>) = 0.7", "P(<A>) = 0.8"),
    ),
    "hidden-clash": Example(
        gettext_noop("A hidden clash"),
        gettext_noop("A conflict too, although both would hold if A never happened."),
        _rules("P(<B> | <A>) = 0.7", "P(<B> | <A>) = 0.8"),
    ),
}
