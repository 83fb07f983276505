"""Which report counts when one kind of scan is reported twice. The pathway weighs scans of different kinds."""

from collections import defaultdict
from collections.abc import Mapping

from diagnosis.records.course.values import Value

Values = Mapping[str, Value]


def is_positive(value: Value) -> bool:
    reading, finding = value.reading, value.reading.finding
    if finding.scale is None:
        return reading.value in finding.positive
    return finding.positive_from is not None and reading.censored >= 0 and float(reading.value) >= finding.positive_from


def after_scans(earlier: Values, stated: Values) -> dict[str, Value]:
    """Return the imaging that counts once an entry has stated more. Scans of different kinds all stand."""
    standing, scans = dict(earlier), _by_scan(earlier)
    for kind, new in _by_scan(stated).items():
        old = scans.get(kind, {})
        standing = {name: value for name, value in standing.items() if name not in old} | _combined(old, new)
    return standing


def results_to_date_from(imaging: Values) -> list[Value]:
    """Return the results whose age matters. Neither an ultrasound nor an unclear scan makes an old CT look fresh."""
    cross_sections = [value for value in imaging.values() if value.reading.finding.conclusive]
    return list(filter(_is_conclusive, cross_sections)) or cross_sections or list(imaging.values())


def _is_conclusive(value: Value) -> bool:
    return value.reading.value in value.reading.finding.conclusive


def _by_scan(values: Values) -> dict[str, dict[str, Value]]:
    """An ultrasound and its details are one scan."""
    scans: dict[str, dict[str, Value]] = defaultdict(dict)
    for name, value in values.items():
        scans[value.reading.finding.part_of or name][name] = value
    return scans


def _combined(old: Values, new: Values) -> dict[str, Value]:
    """Return what counts of two reports on one kind of scan."""
    if not old:
        return dict(new)
    was_positive, now_positive = (any(map(is_positive, scan.values())) for scan in (old, new))
    same_visit = {value.visit for value in old.values()} & {value.visit for value in new.values()}
    adds_details = same_visit and all(old[name].text == new[name].text for name in old.keys() & new.keys())
    if was_positive != now_positive and not adds_details:
        # Mixed, the two would make a report that nobody wrote, such as 10 mm with no signs of appendicitis.
        return dict(old if was_positive else new)
    kept = {
        name: old[name] for name in old.keys() & new.keys() if is_positive(old[name]) and not is_positive(new[name])
    }
    return {**old, **new, **kept}
