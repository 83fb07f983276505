"""The report as one table, with a row for each figure. Its names and numbers read the same in every language."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from django.conf import settings
from django.utils import timezone

from diagnosis.study.flow import Flow
from diagnosis.study.models import Study
from diagnosis.study.report import Block
from knowledge.tables.writing import Cell

HEADER = ("table", "group", "method", "measure", "value", "low", "high", "hits", "total")
_ASSUMED = ("sensitivity", "specificity", "prevalence", "precision", "loss")
_EXCLUDED = ("not_released", "withdrawn", "no_estimate", "late")


def exported(study: Study, flow: Flow, tables: Mapping[str, Sequence[Block]]) -> Iterator[list[Cell]]:
    for name, value in _protocol(study).items():
        yield _plain("protocol", None, name, value)
    for name in "enrolled", *_EXCLUDED:
        yield _plain("flow", None, name, getattr(flow, name))
    for arm in flow.arms:
        yield from (_plain("flow", arm.name, name, count) for name, count in asdict(arm).items() if name != "name")
    for table, blocks in tables.items():
        for block in blocks:
            yield _plain(table, block.name, "patients", block.patients)
            for method, row in block.rows.items():
                for name, measure in row.items():
                    figures = (measure.value, *(measure.interval or (None, None)))
                    rounded = (None if each is None else round(float(each), 4) for each in figures)
                    yield [table, block.name, method, name, *rounded, measure.hits, measure.total]


def _plain(table: str, group: str | None, name: str, value: Cell) -> list[Cell]:
    """Return the row of a value that has neither a method nor an interval."""
    return [table, group, None, name, value, None, None, None, None]


def _protocol(study: Study) -> dict[str, Cell]:
    times = {
        "first_day": study.starts_at,
        "last_day": study.last_day,
        "stopped_on": study.stopped_at,
        "closed_on": study.closes_at,
    }
    return {
        "title": study.title,
        "synthetic": "yes" if settings.LEXMED_DEMO else "no",
        "silent": "yes" if study.silent else "no",
        "knowledge_version": study.version_id,
        "setting": study.setting,
        "threshold": study.threshold,
        **{name: time and timezone.localdate(time).isoformat() for name, time in times.items()},
        "follow_up_days": study.follow_up_days,
        **{f"assumed_{name}": getattr(study, name) for name in _ASSUMED},
        "to_analyse": study.needed.analysed,
        "to_enrol": study.needed.enrolled,
    }
