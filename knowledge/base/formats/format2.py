"""From format 2 to format 3."""

from knowledge.base.formats.records import Record, Records, tables

_HOLDS_BY_SECTION = {"history": "history", "laboratory": "sample", "ultrasound": "imaging", "cross_section": "imaging"}
# Format 1 had the temperature among the laboratory values.
_HOLDS_BY_NAME = {"temperature": "sign", "thermometer": "sign", "ct": "imaging", "mri": "imaging"}
_SHOWN = ["uncomplicated", "complicated", "other_disease"]
_SCAN_RESULTS = {
    **{name: {"positive": ["yes"]} for name in ("ultrasound", "appendicolith", "abscess")},
    **{name: {"positive": _SHOWN, "conclusive": ["normal", *_SHOWN]} for name in ("ct", "mri")},
}


def upgrade(records: Records) -> None:
    """Rewrite the records in place."""
    for finding in tables(records.get("findings.toml", {}), "findings"):
        _say_how_long_it_holds(finding)


def _say_how_long_it_holds(finding: Record) -> None:
    """Format 2 only marked the findings that last. For the others, the section of the form tells what they are."""
    name, lasts = str(finding.get("name")), finding.pop("lasts", False)
    holds = _HOLDS_BY_NAME.get(name) or _HOLDS_BY_SECTION.get(str(finding.get("section")), "sign")
    finding["holds"] = "patient" if lasts and holds != "imaging" else holds
    options = [option.get("name") for option in tables(finding, "options")] or ["yes", "no"]
    if "scale" not in finding:
        for field, results in _SCAN_RESULTS.get(name, {}).items():
            finding[field] = [result for result in results if result in options]
    elif name == "appendix_diameter":
        finding["positive_from"] = 7
