"""A finding that is a percentage of another, as the neutrophils are of the leukocytes.

A report may give it as a count, as a percentage, as both, or in parts such as segmented neutrophils and bands.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

from knowledge.base.catalogue import Finding
from knowledge.clinical.values import Reading, UnreadableValue, largest_count, read_share, read_value
from knowledge.clinical.values.lab_candidates import Mention
from knowledge.i18n import gettext as _

MAX_SUMS = 6
"""At most so many ways of adding up the parts of a differential count are offered."""
SAME_SHARE = 3
"""Percentage points by which rounding lets a count differ from the percentage that is printed beside it."""


def as_shares(mentions: list[Mention], whole: Finding, total: float | None, *, keeps_counts: bool) -> list[Mention]:
    """Return the mentions with their counts as percentages, and without the counts that only repeat a percentage.

    `total` is the value of the finding `whole`, if that is certain. `keeps_counts` says that the physician can still
    choose a total, so that a count is worth offering as it is.
    """
    shares = [_as_share(mention, whole, total, keeps_counts=keeps_counts) for mention in mentions]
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


def _agrees_with_any(mention: Mention, others: Sequence[Mention]) -> bool:
    return any(_agrees(other, candidate) for other in others for candidate in mention.candidates)


def _as_share(mention: Mention, whole: Finding, total: float | None, *, keeps_counts: bool) -> Mention:
    """Return one mention with its counts as percentages. The arguments are those of `as_shares`."""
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
                if share <= 100:
                    candidates.append(Reading(share, candidate.typed, mention.name.finding))
            else:
                candidates += filter(None, [read_share(mention.name.finding, candidate.typed, whole, total)])
        except UnreadableValue as error:
            problem = str(error)
            if total is None and keeps_counts and not mention.name.part:
                candidates.append(candidate)
    if len(candidates) == 1 and total and mention.lacks_unit:
        return replace(mention, candidates=tuple(candidates), lacks_unit=False)
    is_converted = candidates and all(each.finding.name != whole.name for each in candidates)
    return replace(mention, candidates=tuple(candidates)).doubted("" if is_converted else problem)


def with_sums(finding: Finding, mentions: list[Mention]) -> list[Mention]:
    """Return the mentions with the parts of a differential count added up."""
    # The main part, such as the segmented neutrophils, may stand for the whole. A further part, the bands, may not.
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
        larger = [each for each in mains if any(float(value.value) > largest for value in each.candidates)]
        return [*wholes, *(larger if wholes else mains), *others]
    if mains:
        sums = [_sum(finding, terms) for terms in islice(product(mains, *added), MAX_SUMS)]
        differing = [each for each in sums if not _agrees_with_any(each, wholes)]
        return [*wholes, *differing, *others]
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
    """Return one mention whose candidates are the sums of one candidate from each term."""
    sums = []
    for readings in islice(product(*(term.candidates for term in terms)), MAX_SUMS):
        if all(each.finding.name == finding.name for each in readings):
            with suppress(UnreadableValue):
                percentage = round(sum(float(each.value) for each in readings), 1)
                sums.append(read_value(finding, f"{percentage:g} %"))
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
