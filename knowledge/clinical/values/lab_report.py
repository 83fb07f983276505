"""Results from the pasted text of a laboratory report. A line that is in doubt offers what it could mean.

A report is read in these steps.

- `lab_hl7` and `lab_columns` rewrite other layouts as ordinary lines, and `lab_tokens` splits each line into tokens.
- `lab_rows` gathers the tokens that belong to each name of a finding into a *row*.
- `lab_results` picks the row's figures that may be its result, and `lab_candidates` reads them as values. That gives
  a *mention* of the finding, with one or more *candidates*.
- `lab_samples`, `lab_patients` and `lab_comments` find reasons for doubt in the rest of the text.
- `lab_percentages` turns counts into percentages, and adds up the parts of a differential count.
- A value is *proposed* if all mentions of its finding agree and one is free of doubt. Otherwise the candidates are
  *offered*, and the physician chooses.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from knowledge.base.catalogue import SAMPLE, Catalogue, Finding
from knowledge.clinical.values import Reading
from knowledge.clinical.values.lab_candidates import Mention, mention_of, with_correction
from knowledge.clinical.values.lab_columns import by_test
from knowledge.clinical.values.lab_comments import Comment, comments_on
from knowledge.clinical.values.lab_hl7 import printed_lines
from knowledge.clinical.values.lab_lines import PrintedLine
from knowledge.clinical.values.lab_patients import has_several_patients
from knowledge.clinical.values.lab_percentages import as_shares, with_sums
from knowledge.clinical.values.lab_results import Layout
from knowledge.clinical.values.lab_rows import rows_of
from knowledge.clinical.values.lab_samples import Specimen, maybe_earlier, specimens
from knowledge.clinical.values.lab_tokens import FIGURES, MAX_LINE, Kind, Lines, Scanner
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.unicode import normalize

MAX_LENGTH = 50_000
MAX_ROWS = 100

_INVISIBLE = re.compile(r"[\u00ad\u200b-\u200f\u2060\ufeff]")
_LDT = re.compile(r"^\d{3}84(?:10|11|20)", re.MULTILINE)
"""A line of the German laboratory format LDT: its length, then the code for a test's id, name or result."""
_OF_A_BLOOD_COUNT = ("hb", "hgb", "hemoglobin", "haemoglobin", "plt", "platelets", "lymph", "lymphocytes")


@dataclass(frozen=True)
class Line:
    """What the report says of a finding in one place. It has a reading or a doubt."""

    text: str
    finding: Finding
    reading: Reading | None = None
    doubt: str = ""
    candidates: tuple[Reading, ...] = ()
    """What a line in doubt could mean. A count whose total is not certain is a reading of the total's finding."""


def read_report(catalogue: Catalogue, text: str) -> list[Line]:
    """Return the lines that speak of a finding, finding by finding. At most one line of each has a reading."""
    if len(text) > MAX_LENGTH:
        raise InputError(_("A report can have at most %(limit)d characters.") % {"limit": MAX_LENGTH})
    if len(_LDT.findall(text)) > 1:
        raise InputError(_("This is an LDT file, which cannot be read here. Paste the report as it is displayed."))
    visible = normalize("NFC", _INVISIBLE.sub("", text))
    pasted = [line for line in visible.splitlines() if line.strip()]
    scanner = Scanner(catalogue)
    mentions = _mentions(catalogue, scanner, pasted)
    if mentions and has_several_patients(scanner, pasted):
        problem = _("This text may be about more than one patient.")
        mentions = [replace(mention, doubt=f"{problem} {mention.doubt}".strip()) for mention in mentions]
    lines: dict[str, list[Line]] = {}
    # A total comes first, since a count is read as a share of it.
    for finding in sorted(catalogue.findings, key=lambda each: catalogue.whole_of(each) is not None):
        own = [mention for mention in mentions if mention.name.finding is finding]
        if own and (whole := catalogue.whole_of(finding)):
            own = as_shares(own, whole, _exact(lines[whole.name]), keeps_counts=_has_offers(lines[whole.name]))
        lines[finding.name] = _settled(finding, with_sums(finding, own))
    in_order = sorted(catalogue.findings, key=lambda each: each.holds != SAMPLE)
    return [line for finding in in_order for line in lines[finding.name]]


def _mentions(catalogue: Catalogue, scanner: Scanner, pasted: list[str]) -> list[Mention]:
    printed = list(by_test(scanner, list(printed_lines(catalogue, scanner, pasted))))
    lines = [scanner.scan(line.text) for line in printed]
    rows = list(islice(rows_of(lines), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise InputError(_("This text holds too many results. Paste the newest report alone."))
    rows = [row for row in rows if row.has(*FIGURES, Kind.WARNING, Kind.UNIT) and not row.has(Kind.OTHER_TEST)]
    if not rows:
        return []
    layout, mentions = Layout.of(lines), []
    # The temperature in a blood gas analysis is the one that the gases were corrected to, often 37 °C by default.
    has_blood_gas = _has_word(lines, ("pco2", "po2"))
    has_blood_count = _has_word(lines, _OF_A_BLOOD_COUNT)
    specimen_of = dict(zip(rows, specimens(lines, rows), strict=True))
    earlier = maybe_earlier(lines, rows, [row for row in rows if specimen_of[row] <= Specimen.MENTIONED])
    comments = comments_on(lines, rows)
    for row, is_earlier in zip(rows, earlier, strict=True):
        source = printed[row.line]
        text = "\n".join(_shown(line) for line in printed[row.line : row.line + 1 + len(row.below)])
        in_company = has_blood_count or any(other.name.finding is not row.name.finding for other in rows)
        mention = mention_of(catalogue, row, text, layout, specimen_of[row], in_company=in_company)
        if mention is None:
            continue
        if row.is_cut or len(source.text) > MAX_LINE:
            mention = mention.doubted(_("This line is too long to be read whole."))
        if source.doubt:
            mention = replace(mention, doubt=source.doubt)
        if comment := comments.get(row):
            mention = _commented(catalogue, mention, comment, _shown(printed[comment.line]))
        if has_blood_gas and row.name.finding.holds != SAMPLE:
            mention = mention.doubted(_("This may be the result of another test."))
        mentions.append(mention.doubted(_("This may be of an earlier sample.")) if is_earlier else mention)
    return mentions


def _shown(line: PrintedLine) -> str:
    return line.pasted.strip()[:MAX_LINE]


def _has_word(lines: Lines, words: Sequence[str]) -> bool:
    return any(token.text in words for line in lines for token in line)


def _commented(catalogue: Catalogue, mention: Mention, comment: Comment, text: str) -> Mention:
    if comment.numbers:
        return with_correction(catalogue, mention, comment.numbers, text)
    shown = mention.text if text in mention.text else f"{mention.text}\n{text}"
    return replace(mention, text=shown, doubt=_("The laboratory may not stand by this result."))


def _exact(lines: list[Line]) -> float | None:
    """Return the value that is proposed in these lines, unless there is none or it is a limit such as “>100”."""
    return next((float(line.reading.value) for line in lines if line.reading and not line.reading.censored), None)


def _has_offers(lines: list[Line]) -> bool:
    return any(line.candidates for line in lines)


def _settled(finding: Finding, mentions: list[Mention]) -> list[Line]:
    """Return a line for each mention. A value is proposed only if no other line may hold a different result."""
    # A mention without candidates holds a result that could not be read, for which None stands.
    offered = {each for mention in mentions if mention.is_rival for each in mention.candidates or [None]}
    lines: list[Line] = []
    for mention in mentions:
        doubt = mention.doubt or (_("The unit is missing.") if mention.lacks_unit else "")
        if not doubt and len(offered) > 1:
            doubt = _("The report has more than one result for this.")
        if doubt:
            lines.append(Line(mention.text, finding, None, doubt, mention.candidates))
        elif not any(line.reading for line in lines):
            lines.append(Line(mention.text, finding, mention.candidates[0]))
    return [line for place, line in enumerate(lines) if line not in lines[:place]]
