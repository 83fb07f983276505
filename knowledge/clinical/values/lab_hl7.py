"""HL7 version 2 messages, rewritten as the lines of a printed report."""

import re
from collections.abc import Iterator

from knowledge.base.catalogue import Catalogue
from knowledge.clinical.values.lab_lines import PrintedLine
from knowledge.clinical.values.lab_tokens import Kind, Scanner
from knowledge.i18n import gettext as _

_SEGMENT = re.compile(r"(?:MSH|EVN|PID|PD1|PV[12]|ORC|OBR|OBX|NTE|SPM|TQ1|Z[A-Z0-9]{2})\|")
_TEXT_TYPES = ("TX", "FT")
# HL7 table 0085: deleted, pending, not asked, wrong, and not obtainable.
_WITHOUT_RESULT = ("D", "I", "N", "W", "X")


def printed_lines(catalogue: Catalogue, scanner: Scanner, lines: list[str]) -> Iterator[PrintedLine]:
    """Yield each line as a report would print it. A line that is no HL7 segment stays as it is."""
    for line in lines:
        # A sender may leave out the empty fields at the end of a segment.
        fields = [*line.strip().split("|"), *[""] * 18]
        if not _SEGMENT.match(line.strip()):
            yield PrintedLine(line, line)
        elif fields[0] == "NTE":
            yield PrintedLine(line, f"Comment: {fields[3]}")
        elif fields[0] == "OBR":
            # OBR-4 is the test ordered, OBR-15 the specimen, and OBR-7 the time of sampling.
            yield PrintedLine(line, " ".join(f"{fields[4]}^{fields[15]}".split("^")))
            yield PrintedLine(line, f"Collected {_stamp(fields[7])}")
        elif fields[0] == "SPM":
            yield PrintedLine(line, f"Specimen {fields[4].replace('^', ' ')}")
        elif fields[0] == "OBX":
            yield _observation(catalogue, scanner, line, fields)


def _observation(catalogue: Catalogue, scanner: Scanner, line: str, fields: list[str]) -> PrintedLine:
    """Return an OBX segment as a line: the test's name, the result, its unit, the reference range and the time."""
    # OBX-3 holds a code, a name and a coding system, and may repeat the three for a second system.
    identifier = fields[3].split("^")
    codes = [identifier[place - 2] for place in (2, 5) if identifier[place : place + 1] == ["LN"]] or identifier[:1]
    name = identifier[1] if identifier[1:] and identifier[1] else identifier[0]
    named = [token.name for token in scanner.scan(name) if token.kind is Kind.NAME]
    is_part = any(each and each.part for each in named)
    coded = next((f for f in catalogue.findings if f.report_names and set(codes) & set(f.loinc)), None)
    if part := _part_coded(catalogue, codes):
        name, is_part = part, True
    elif coded and not is_part:
        name = coded.report_names[0]
    elif fields[2] in _TEXT_TYPES and not named:
        return PrintedLine(line, fields[5])
    # The caret separates a field's components, but some senders leave it in a power of ten.
    unit = re.split(r"(?<!10)\^", fields[6])[0].replace("\\S\\", "^")
    result = "cancelled" if fields[11] in _WITHOUT_RESULT else fields[5].replace("^", "")
    reference = f"(ref {fields[7]})" if fields[7] else ""
    text = f"{name}: {result} {unit} {reference} {_stamp(fields[14])}"
    has_unknown_code = "LN" in identifier and not coded and not is_part
    return PrintedLine(line, text, _("This may be the result of another test.") if has_unknown_code else "")


def _part_coded(catalogue: Catalogue, codes: list[str]) -> str:
    """Return a name for the part of a finding that has one of these LOINC codes, if any has."""
    for finding in catalogue.findings:
        for part, names in finding.report_parts.items():
            if names and set(codes) & set(finding.record.parts.get(part, ())):
                return names[0]
    return ""


def _stamp(field: str) -> str:
    found = re.match(r"(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d))?", field)
    if not found:
        return ""
    year, month, day, hour, minute = found.groups()
    return f"{year}-{month}-{day} {hour}:{minute}" if hour else f"{year}-{month}-{day}"
