"""Whether a laboratory report, in lower case, is of blood and of a single sample."""

import re
from collections.abc import Sequence

_OTHER_SPECIMEN = re.compile(
    r"urin|harn(?!stoff|s[aä])|\bua\b|\bu-?sti|sediment(?!ation)|dipstick|teststreifen|\bmsu\b|liquor|\bcsf\b|fluid"
    r"|punktat|a[sz]+c?ites|pleura|synovia|dialys|stool|stuhl|f[a]?ec[ae]|sputum|swab|abstrich|/\s*(?:hpf|lpf|gf)\b"
    r"|nitrit|(?<!cholin)esterase|urobilinogen|spe[cz]\w*\.? (?:gravity|gewicht)"
    r"|ba[ck]teri(?:a|en)\b|epithel|zylinder|\bcasts\b"
)
_BLOOD_PANEL = re.compile(r"blutbild|h(?:ä|ae|e)matolog|blood count|\b[cf]bc\b|klinische chemie")
_BLOOD_TUBE = re.compile(r"\b(?:serum|plasma|edta)\b")
_OUTCOME = re.compile(r"\d|\bneg|\bpos|pending|folgt")
_SPECIMEN_LABEL = re.compile(r"\W*(?:\w*material|specimen|source|sample|probe)")

_EARLIER = re.compile(
    r"previous|\bprev\b|\bprior\b|\blast (?:result|value)\b|yesterday|\bago\b|on admission|\bold\s+new\b"
    r"|cumulative|kumulativ|vorwert|vorbefund|vortag|gestern|letzte|bei aufnahme|\balt\s+neu\b"
)
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
_DATE = re.compile(
    rf"(?<![\d.,/])(?:\d{{4}}-\d\d-\d\d|\d\d?[./-]\d\d?[./](?:\d{{4}}|\d\d)|\d\d-\d\d-\d{{4}}|\d\d\.\d\d\.|\d\d/\d\d"
    rf"|\d\d?[ .-]+{_MONTH}(?:[ -]\d{{4}}|-\d\d)?|\b{_MONTH} \d\d?(?:, \d{{4}})?)(?![\d,.]\d|\d)"
)
_TIME = re.compile(r"\b\d\d?:\d\d(?::\d\d)?")
_STAMP = rf"(?:{_DATE.pattern}(?:[ ,]*{_TIME.pattern})?|{_TIME.pattern})"
_COLUMN_HEADS = re.compile(
    r"^\D*(?:\d\d?[./]\d\d?\.?[\s|]+)+\d\d?[./]\d\d?\.?[\s|]*$|\b(day|tag) ?\d.*\b\1 ?\d"
    rf"|(?:{_DATE.pattern}|{_TIME.pattern})[\s|]+{_DATE.pattern}|{_TIME.pattern}[\s|]+{_TIME.pattern}"
)
_BIRTH = re.compile(rf"(?:\bdob|birth|born|\bgeb|\*)\D{{0,20}}{_STAMP}")
_RECEIPT = re.compile(rf"(?:receiv|eingang)\D{{0,20}}({_STAMP})")
_NOT_OF_THE_SAMPLE = re.compile(
    r"(?:print|druck|report|befund|resulted|verif|validi|receiv|eingang|ausgang|freigabe|admi|aufnahme)"
    rf"\D{{0,20}}{_STAMP}"
)


def without_stamps(line: str) -> str:
    return _TIME.sub(" ", _DATE.sub(" ", line))


def names_other_specimen(line: str) -> bool:
    return bool(_OTHER_SPECIMEN.search(line))


def of_blood(lines: Sequence[str], results: Sequence[int]) -> list[bool]:
    """For each of the lines at `results`, whether nothing in or around it speaks of another specimen."""
    footer = lines[results[-1] + 1 :]
    # Some systems name the specimen under its results.
    in_blood = not any(_SPECIMEN_LABEL.match(line) and names_other_specimen(line) for line in footer)
    found = dict.fromkeys(results, False)
    for place, line in enumerate(lines):
        if place in found:
            found[place] = in_blood and not names_other_specimen(line)
        else:
            in_blood = not names_other_specimen(line) and (in_blood or _heads_blood(line))
    return list(found.values())


def _heads_blood(line: str) -> bool:
    """“Serum hCG negative” is one test, and does not end a urine section."""
    return bool(_BLOOD_PANEL.search(line) or (_BLOOD_TUBE.search(line) and not _OUTCOME.search(without_stamps(line))))


def spans_samples(lines: Sequence[str], results: Sequence[int]) -> bool:
    """Which column or block is the newest cannot be told safely: empty cells vanish when a table is copied."""
    lines = [_BIRTH.sub(" ", line) for line in lines]
    if any(_EARLIER.search(line) or _COLUMN_HEADS.search(line) for line in lines):
        return True
    sampled = [_NOT_OF_THE_SAMPLE.sub(" ", line) for line in lines]
    # A date between the results starts another block, whatever it is called.
    in_blocks = any(_DATE.search(line) for line in lines[results[0] + 1 : results[-1]])
    dates = (date for line in (lines if in_blocks else sampled) for date in _DATE.findall(line))
    days = {tuple(re.findall(r"\d+|[a-z]{3}", date)[:3]) for date in dates}
    times = {time for line in sampled for time in _TIME.findall(line)}
    receipts = {stamp for line in lines for stamp in _RECEIPT.findall(line)}
    return max(map(len, (days, times, receipts))) > 1
