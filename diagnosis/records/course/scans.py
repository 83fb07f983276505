"""Which report counts when one kind of scan is reported twice. The pathway weighs scans of different kinds."""

from collections import defaultdict
from collections.abc import Mapping

from diagnosis.records.course.values import Value

Values = Mapping[str, Value]


def after_scans(earlier: Values, stated: Values) -> dict[str, Value]:
    """Return the imaging that counts once an entry has stated more. Scans of different kinds all stand."""
    standing, scans = dict(earlier), _by_scan(earlier)
    for kind, new in _by_scan(stated).items():
        old = scans.get(kind, {})
        standing = {name: value for name, value in standing.items() if name not in old} | _combined(old, new)
    return standing


def results_to_date_from(imaging: Values) -> list[Value]:
    """Return the results from whose time the hours since the scan are counted.

    A conclusive CT or MRI goes before an inconclusive one, and that before an ultrasound. So neither an ultrasound nor
    an unclear scan makes an old CT look fresh.
    """
    cross_sections = [value for value in imaging.values() if value.reading.finding.conclusive]
    return list(filter(_is_conclusive, cross_sections)) or cross_sections or list(imaging.values())


def _is_conclusive(value: Value) -> bool:
    return value.reading.value in value.reading.finding.conclusive


def _by_scan(values: Values) -> dict[str, dict[str, Value]]:
    """Group the values by their kind of scan. An ultrasound and its details are one scan."""
    scans: dict[str, dict[str, Value]] = defaultdict(dict)
    for name, value in values.items():
        scans[value.reading.finding.part_of or name][name] = value
    return scans


def _combined(old: Values, new: Values) -> dict[str, Value]:
    """Return what counts of two reports on one kind of scan."""
    if not old:
        return dict(new)
    was_positive = any(value.is_positive for value in old.values())
    now_positive = any(value.is_positive for value in new.values())
    in_both = old.keys() & new.keys()
    same_visit = {value.visit for value in old.values()} & {value.visit for value in new.values()}
    adds_details = same_visit and all(old[name].text == new[name].text for name in in_both)
    if was_positive != now_positive and not adds_details:
        # Mixed, the two would make a report that nobody wrote, such as 10 mm with no signs of appendicitis.
        return dict(old if was_positive else new)
    kept = {name: old[name] for name in in_both if old[name].is_positive and not new[name].is_positive}
    return {**old, **new, **kept}
