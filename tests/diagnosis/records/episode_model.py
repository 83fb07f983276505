"""A simple model of a patient's record, which shares no code with the product. Times are hours.

The product carries a state forwards. This looks back from each entry for the last word on each finding.
"""

from dataclasses import dataclass, field

HISTORY, SIGNS, BLOOD = ("immunosuppressed", "migration"), ("rebound",), {"leukocytes": 15, "crp": 50}
SCANS = ("ultrasound", "ct", "mri")
POSITIVE = ("yes", "uncomplicated")


@dataclass(eq=False)
class Entry:
    id: str
    episode: str
    is_results: bool
    time: float
    number: int
    """Saves are numbered."""
    stated: dict = field(default_factory=dict)
    sex_corrected: int = 0
    """The number of the save that did it."""
    withdrawn: bool = False


class Record:
    def __init__(self):
        self.entries = []

    def course(self, episode=None):
        counting = (e for e in self.entries if not e.withdrawn and episode in (None, e.episode))
        return sorted(counting, key=lambda e: (e.time, e.number))

    def visit(self, entry):
        """The examination and the results that the entry stands among."""
        course = self.course(entry.episode)
        starts = [0, *(place for place, e in enumerate(course) if not e.is_results), len(course)]
        place = course.index(entry)
        return course[max(s for s in starts if s <= place) : min(s for s in starts if s > place)]

    def findings(self, entry):
        course = self.course(entry.episode)
        past, visit = course[: course.index(entry) + 1], self.visit(entry)

        def last(name):
            return next((e for e in reversed(past) if name in e.stated), None)

        found = {name: e.stated[name] for name in HISTORY if (e := last(name))}
        found |= {name: e.stated[name] for name in SIGNS if (e := last(name)) in visit}
        for name, alarming in BLOOD.items():
            if (e := last(name)) and (visit[0].time - e.time < 12 or e.stated[name] >= alarming):
                found[name] = e.stated[name]
        if "leukocytes" in found:
            found["neutrophils"] = last("leukocytes").stated.get("neutrophils")
        if e := last("pain_hours"):
            found["pain_hours"] = e.stated["pain_hours"] + round(entry.time - e.time)
        if visit[0] is not course[0]:
            found["observed_hours"] = round(entry.time - course[0].time)
        if scans := _scans(past):
            found |= {name: e.stated[name] for name, e in scans.items()}
            dating = [e for name, e in scans.items() if name != "ultrasound"] or scans.values()
            age = round(entry.time - max(e.time for e in dating))
            found["scan_hours"] = age if age or "observed_hours" in found else None
        found["sex"] = self._sex(last("sex"), course[0])
        return {name: value for name, value in found.items() if value is not None}

    def _sex(self, source, first_of_episode):
        everything = self.course()
        before = everything[: everything.index(first_of_episode)]
        source = source or next((e for e in reversed(before) if "sex" in e.stated), None)
        if source is None:
            return None
        newest = max(everything, key=lambda e: e.sex_corrected)
        return (newest if newest.sex_corrected > (source.sex_corrected or source.number) else source).stated["sex"]


def _scans(past):
    """By scan, the entry whose result stands. Each entry has at most one scan."""
    standing = {}
    for entry in past:
        for name in entry.stated.keys() & SCANS:
            is_outweighed = name in standing and standing[name].stated[name] in POSITIVE
            if entry.stated[name] in POSITIVE or not is_outweighed:
                standing[name] = entry
    return standing
