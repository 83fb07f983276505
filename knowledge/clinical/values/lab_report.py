"""Results from the pasted text of a laboratory report. A line that is in doubt offers what it could mean."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product

from knowledge.base.catalogue import SAMPLE, Catalogue, Finding
from knowledge.clinical.values import Reading, UnreadableValue, largest_count, read_share, read_value
from knowledge.clinical.values.lab_candidates import Mention, mention_of
from knowledge.clinical.values.lab_hl7 import printed_lines
from knowledge.clinical.values.lab_results import Layout
from knowledge.clinical.values.lab_rows import FIGURES, Row, rows_of
from knowledge.clinical.values.lab_samples import Specimen, maybe_earlier, specimens
from knowledge.clinical.values.lab_tokens import Kind, Scanner
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.unicode import normalize

MAX_LENGTH = 50_000
MAX_LINE = 1500
MAX_ROWS = 100
MAX_SUMS = 6
SAME_SHARE = 3
"""Percentage points by which rounding lets a count differ from the percentage that is printed beside it."""

_INVISIBLE = re.compile(r"[\u00ad\u200b-\u200f\u2060\ufeff]")
_LDT = re.compile(r"^\d{3}84(?:10|11|20)", re.MULTILINE)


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
    mentions = _mentions(catalogue, [line.strip() for line in visible.splitlines() if line.strip()])
    lines: dict[str, list[Line]] = {}
    # A total comes first, since a count is read as a share of it.
    for finding in sorted(catalogue.findings, key=lambda each: catalogue.whole_of(each) is not None):
        own = [mention for mention in mentions if mention.name.finding is finding]
        if own and (whole := catalogue.whole_of(finding)):
            own = _as_shares(own, whole, lines[whole.name])
        lines[finding.name] = _settled(finding, _with_sums(finding, own))
    in_order = sorted(catalogue.findings, key=lambda each: each.holds != SAMPLE)
    return [line for finding in in_order for line in lines[finding.name]]


def _mentions(catalogue: Catalogue, pasted: list[str]) -> list[Mention]:
    scanner = Scanner(catalogue)
    printed = list(printed_lines(catalogue, scanner, pasted))
    lines = [scanner.scan(line.text[:MAX_LINE]) for line in printed]
    rows = list(islice(rows_of(lines), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise InputError(_("This text holds too many results. Paste the newest report alone."))
    rows = [row for row in rows if row.has(*FIGURES, Kind.WARNING, Kind.UNIT) and not row.has(Kind.OTHER_TEST)]
    if not rows:
        return []
    layout, mentions = Layout.of(lines), []
    has_blood_gas = any(token.text in ("pco2", "po2") for line in lines for token in line)
    of = dict(zip(rows, specimens(lines, rows), strict=True))
    earlier = maybe_earlier(lines, rows, [row for row in rows if of[row] <= Specimen.MENTIONED])
    for row, is_earlier in zip(rows, earlier, strict=True):
        source = printed[row.line]
        text = "\n".join(line.pasted[:MAX_LINE] for line in printed[row.line : row.line + 1 + len(row.below)])
        mention = mention_of(catalogue, row, text, layout, of[row], in_company=_has_company(row, rows))
        if mention is None:
            continue
        if row.is_cut or len(source.text) > MAX_LINE:
            mention = mention.doubted(_("This line is too long to be read whole."))
        if source.foreign_code or (has_blood_gas and row.name.finding.holds != SAMPLE):
            mention = mention.doubted(_("This may be the result of another test."))
        mentions.append(mention.doubted(_("This may be of an earlier sample.")) if is_earlier else mention)
    return mentions


def _has_company(row: Row, rows: Sequence[Row]) -> bool:
    return any(other.name.finding is not row.name.finding for other in rows)


def _as_shares(mentions: list[Mention], whole: Finding, totals: list[Line]) -> list[Mention]:
    """Return the mentions with their counts as percentages, and without the counts that only repeat one."""
    total = next((float(line.reading.value) for line in totals if line.reading and not line.reading.censored), None)
    is_offered = any(line.candidates for line in totals)
    shares = [_as_share(mention, whole, total, keeps_counts=is_offered) for mention in mentions]
    percentages = [each for each, printed in zip(shares, mentions, strict=True) if _is_percentage(printed, whole)]

    def repeats(count: Mention) -> bool:
        if total is None:
            return any(each.name == count.name or not count.name.part for each in percentages)
        alike = [each for each in percentages if count.name.part in (None, each.name.part)]
        return any(all(_agrees(each, candidate) for candidate in count.candidates) for each in alike)

    return [share for share in shares if share in percentages or not (share.is_rival and repeats(share))]


def _is_percentage(mention: Mention, whole: Finding) -> bool:
    return mention.is_rival and any(each.finding is not whole for each in mention.candidates[:1])


def _agrees(mention: Mention, reading: Reading) -> bool:
    return any(abs(float(each.value) - float(reading.value)) <= SAME_SHARE for each in mention.candidates)


def _as_share(mention: Mention, whole: Finding, total: float | None, *, keeps_counts: bool) -> Mention:
    candidates, problem, scale = [], "", mention.name.finding.scale
    assert scale
    if mention.lacks_unit and len({each.typed.split()[0] for each in mention.candidates}) == 1:
        # As in the form, a number without a unit is a percentage if it is too large for a count.
        first = mention.candidates[0]
        if (
            first.finding is not whole
            and first.typed.endswith("%")
            and float(first.value) > largest_count(scale, total)
        ):
            return replace(mention, candidates=(first,), lacks_unit=False)
    for candidate in mention.candidates:
        try:
            if candidate.finding.name != whole.name:
                candidates.append(candidate)
            elif mention.name.part and total:
                share = 100 * float(candidate.value) / total
                candidates += [Reading(share, candidate.typed, mention.name.finding)] * (share <= 100)
            else:
                candidates += filter(None, [read_share(mention.name.finding, candidate.typed, whole, total)])
        except UnreadableValue as error:
            problem = str(error)
            if total is None and keeps_counts and not mention.name.part:
                candidates.append(candidate)
    if len(candidates) == 1 and total and mention.lacks_unit:
        return replace(mention, candidates=tuple(candidates), lacks_unit=False)
    is_lost = not candidates or any(each.finding.name == whole.name for each in candidates)
    return replace(mention, candidates=tuple(candidates), doubt=mention.doubt or problem * is_lost)


def _with_sums(finding: Finding, mentions: list[Mention]) -> list[Mention]:
    """Return the mentions with the parts of a differential count added up."""
    main, *further = [*finding.report_parts, None]
    rivals = [mention for mention in mentions if mention.is_rival]
    others = [mention for mention in mentions if not mention.is_rival and mention.name.part in (None, main)]
    wholes = [mention for mention in rivals if mention.name.part is None]
    mains = [mention for mention in rivals if main and mention.name.part == main]
    added = [[mention for mention in rivals if mention.name.part == part] for part in further if part]
    added = [part for part in added if part]
    if not added:
        # Beside the whole, a smaller first part says nothing new.
        largest = max((float(each.value) for whole in wholes for each in whole.candidates), default=0)
        mains = [m for m in mains if not (wholes and all(float(c.value) <= largest for c in m.candidates))]
        return [*wholes, *mains, *others]
    if mains:
        sums = [_sum(finding, terms) for terms in islice(product(mains, *added), MAX_SUMS)]
        news = [each for each in sums if not any(_agrees(w, c) for w in wholes for c in each.candidates)]
        return [*wholes, *news, *others]
    if not wholes:
        problem = _("This is only a part of “%(finding)s”.") % {"finding": finding.label}
        return [*(replace(each, candidates=(), doubt=problem) for part in added for each in part), *others]
    # Some laboratories count the further parts into the whole, and others print them beside it.
    problem = _("The report does not say whether the first line includes the second.")
    choices = []
    for whole, *parts in islice(product(wholes, *added), MAX_SUMS):
        summed = _sum(finding, (whole, *parts))
        candidates = tuple(dict.fromkeys((*whole.candidates, *summed.candidates)))
        is_settled = candidates == whole.candidates and all(part.candidates and not part.doubt for part in parts)
        choices.append(whole if is_settled else replace(summed, candidates=candidates, doubt=whole.doubt or problem))
    return [*choices, *wholes[MAX_SUMS:], *others]


def _sum(finding: Finding, terms: Sequence[Mention]) -> Mention:
    sums = []
    for readings in islice(product(*(term.candidates for term in terms)), MAX_SUMS):
        if all(each.finding.name == finding.name for each in readings):
            with suppress(UnreadableValue):
                sums.append(read_value(finding, f"{round(sum(float(each.value) for each in readings), 1):g} %"))
    doubt = next((term.doubt for term in terms if term.doubt), "")
    if not sums or any(each.censored for term in terms for each in term.candidates):
        doubt = doubt or _("These lines cannot be added up.")
    return replace(
        terms[0],
        text="\n".join(dict.fromkeys(term.text for term in terms)),
        candidates=tuple(dict.fromkeys(filter(None, sums))) or terms[0].candidates,
        doubt=doubt,
        lacks_unit=any(term.lacks_unit for term in terms),
    )


def _settled(finding: Finding, mentions: list[Mention]) -> list[Line]:
    """A value is proposed only if no other line may hold a different result."""
    offered = {each for mention in mentions if mention.is_rival for each in mention.candidates or [None]}
    lines: list[Line] = []
    for mention in mentions:
        doubt = mention.doubt or _("The unit is missing.") * mention.lacks_unit
        if not doubt and len(offered) > 1:
            doubt = _("The report has more than one result for this.")
        if doubt:
            lines.append(Line(mention.text, finding, None, doubt, mention.candidates))
        elif not any(line.reading for line in lines):
            lines.append(Line(mention.text, finding, mention.candidates[0]))
    return [line for place, line in enumerate(lines) if line not in lines[:place]]
