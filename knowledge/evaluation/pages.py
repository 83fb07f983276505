"""A report as HTML, with every text escaped. It needs static/css/evaluation.css and static/js/evaluation.js."""

from collections.abc import Iterable, Sequence
from html import escape

from knowledge.evaluation import charts, words
from knowledge.evaluation.report import Report, Section
from knowledge.i18n import gettext as _
from knowledge.i18n import language


def _tags(tag: str, texts: Iterable[str], attributes: str = "") -> str:
    return "".join(f"<{tag}{attributes}>{escape(text)}</{tag}>" for text in texts)


def table(grid: words.Grid, place: str) -> str:
    """Return the grid as HTML. `place` names its section, so that a screen reader can tell like tables apart."""
    if not grid.rows:
        return ""
    head = _tags("th", grid.header, ' scope="col"')
    rows = "".join(f'<tr><th scope="row">{escape(first)}</th>{_tags("td", rest)}</tr>' for first, *rest in grid.rows)
    return (
        f'<h3>{escape(grid.title)}</h3><div class="scroll" tabindex="0" role="region" '
        f'aria-label="{escape(f"{place}: {grid.title}")}"><table><thead><tr>{head}</tr></thead>'
        f"<tbody>{rows}</tbody></table></div>"
    )


def _section(report: Report, section: Section) -> str:
    place = f"{words.target_label(report, section.target)}, {words.group_label(report, section.group)}"
    plots = (charts.roc_chart, charts.calibration_chart, charts.decision_chart) if section.thresholds else ()
    return (
        _tags("p", words.cautions(section), ' class="notice warning"')
        + f'<div class="plots">{"".join(plot(section) for plot in plots)}</div>'
        + table(words.contenders_grid(section), place)
        + table(words.actions_grid(report, section), place)
    )


def body(report: Report) -> str:
    """All that follows a page's h1."""
    parts = [_tags("p", [words.headline(report)], ' class="verdict"'), f"<ul>{_tags('li', words.method(report))}</ul>"]
    if report.pathways:
        parts += [
            _tags("h2", [_("The pathway")]),
            table(words.pathways_grid(report.pathways, report.labels), _("The pathway")),
        ]
        parts.append(_tags("p", words.pathways_method(report), ' class="hint"'))
    for section in report.sections:
        if section.group == "all":
            title = words.target_label(report, section.target)
            size = _("Patients: %(cases)d. With it: %(positives)d.") % vars(section)
            parts += [_tags("h2", [title]), _tags("p", [size]), _section(report, section)]
            parts += [table(words.groups_grid(report, section.target), title)]
        else:
            summary = _tags("summary", [words.group_label(report, section.group)])
            parts.append(f"<details>{summary}{_section(report, section)}</details>")
    parts += [_tags("h2", [_("Reading the tables")]), _tags("p", [words.legend()])]
    return f'<div class="evaluation">{"".join(parts)}</div>'


def document(report: Report, subject: str, style: str, script: str, notes: Sequence[str] = ()) -> str:
    """One file that loads nothing else. The notes say where the cases come from."""
    title = escape(_("Evaluation on %(subject)s") % {"subject": subject})
    about = "".join(f"<p>{escape(note)}</p>" for note in notes)
    footer = _("Knowledge version: %(version)s. For research and teaching; not a medical device.") % vars(report)
    return (
        f'<!doctype html>\n<html lang="{language()}" class="standalone"><head><meta charset="utf-8">'
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><title>{title}</title>'
        f"<style>{style}</style></head><body><main><h1>{title}</h1>{about}{body(report)}</main>"
        f"<footer>{escape(footer)}</footer><script>{script}</script></body></html>\n"
    )
