"""From format 2 to format 3."""

from collections.abc import Iterable

from knowledge.base.catalogue import KINDS
from knowledge.base.criteria import NUMBER_TESTS
from knowledge.base.formats.records import Record, Records, tables
from knowledge.base.guards import LAST_STAGE, Stage
from knowledge.base.laws import NEVER_MILDER, Law, Laws
from knowledge.base.toml_codec import to_record

_HOLDS_BY_SECTION = {"history": "history", "laboratory": "sample", "ultrasound": "imaging", "cross_section": "imaging"}
# Format 1 had the temperature among the laboratory values.
_HOLDS_BY_NAME = {"temperature": "sign", "thermometer": "sign", "ct": "imaging", "mri": "imaging"}
_SHOWN = ["uncomplicated", "complicated", "other_disease"]
_ALARMING_OPTIONS = {
    **{name: {"positive": ["yes"]} for name in ("ultrasound", "appendicolith", "abscess", "shock", "rigidity")},
    "guarding": {"positive": ["general"]},
    **{name: {"positive": _SHOWN, "conclusive": ["normal", *_SHOWN]} for name in ("ct", "mri")},
}
_LAPSES_BETWEEN = {"temperature": [35.5, 39.5], "leukocytes": [3, 15], "neutrophils": [35, 85], "crp": [0, 50]}


def upgrade(records: Records) -> None:
    """Rewrite the records in place."""
    for finding in tables(records.get("findings.toml", {}), "findings"):
        _say_how_long_it_holds(finding)
    _let_ranges_meet_conditions(records)
    if "guards.toml" in records:
        _put_guards_in_stages(records["guards.toml"])
    if {"findings.toml", "checks.toml"} <= records.keys():
        names = [finding.get("name") for finding in tables(records["findings.toml"], "findings")]
        ordered = records["checks.toml"].get("ordered")
        worse = [name for name in ordered if name in names] if isinstance(ordered, list) else []
        records["laws.toml"] = to_record(only_law(worse))


def only_law(ordered: Iterable[str]) -> Laws:
    """Return the one law that format 2 checked in code, for these findings: a worse value never gives milder advice."""
    labels = {"en": "Worse is never milder", "de": "Schlechter ist nie milder"}
    texts = {
        "en": "A worse finding never newly sends a patient home, or turns an operation into observation.",
        "de": "Ein schlechterer Befund führt nie neu zur Entlassung und macht aus einer Operation keine Beobachtung.",
    }
    return Laws((Law("worse_is_never_milder", labels, texts, NEVER_MILDER, findings=tuple(ordered)),))


def _let_ranges_meet_conditions(records: Records) -> None:
    """Set `by_range` everywhere, since in format 2 a range met a condition if any of its numbers did."""
    guards, tests = records.get("guards.toml", {}), tables(records.get("tests.toml", {}), "tests")
    users = [*tables(guards, "situations"), *tables(guards, "guards"), *tests]
    users += [surcharge for test in tests for surcharge in tables(test, "surcharges")]
    for user in (*users, *tables(records.get("must_not_miss.toml", {}), "diseases")):
        for condition in (*tables(user, "all_of"), *tables(user, "any_of")):
            if condition.get("test") in NUMBER_TESTS:
                condition["by_range"] = True


def _put_guards_in_stages(record: Record) -> None:
    """Give each guard that sets the advice a stage of its own, which yields to later ones.

    That keeps the order of format 2: urgent guards went first, then the earlier in the file, and any guard could
    withhold another's advice.
    """
    guards, stages = tables(record, "guards"), []
    for guard in guards:
        if guard.pop("out_of_scope", False):
            guard["withholds"] = list(KINDS)
    setters = sorted((guard for guard in guards if guard.get("advises")), key=lambda guard: not guard.get("urgent"))
    for number, guard in enumerate(setters, start=1):
        stages.append(Stage(f"step_{number}", {"en": f"Step {number}", "de": f"Schritt {number}"}, yields=True))
        guard["stage"] = stages[-1].name
        if guard.get("tests"):
            guard["otherwise"] = guard["advises"]
    record["stages"] = to_record([*stages, LAST_STAGE])


def _say_how_long_it_holds(finding: Record) -> None:
    """Format 2 only marked the findings that last. For the others, the section of the form tells what they are."""
    name, lasts = str(finding.get("name")), finding.pop("lasts", False)
    holds = _HOLDS_BY_NAME.get(name) or _HOLDS_BY_SECTION.get(str(finding.get("section")), "sign")
    finding["holds"] = "patient" if lasts and holds != "imaging" else holds
    options = [option.get("name") for option in tables(finding, "options")] or ["yes", "no"]
    if "scale" not in finding:
        for field, results in _ALARMING_OPTIONS.get(name, {}).items():
            finding[field] = [result for result in results if result in options]
    elif name == "appendix_diameter":
        finding["positive_from"] = 7
    elif name in _LAPSES_BETWEEN:
        finding["lapses_between"] = _LAPSES_BETWEEN[name]
