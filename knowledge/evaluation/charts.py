"""A section's three plots as SVG, styled only by classes. Lines differ in their dashes as well as their colour."""

from collections.abc import Iterable, Sequence
from html import escape

from knowledge.evaluation.report import PHYSICIANS, Figures, Section
from knowledge.evaluation.words import contender_label, figure, threshold_text
from knowledge.i18n import gettext as _

PUBLISHED_K = 0.6
"""The slider of the ROC curve starts at this k, which was published for the original expert system."""

_LEFT, _TOP, _SIDE = 48, 10, 260
_FIFTHS = tuple(step / 5 for step in range(6))

Point = Sequence[float]


class Plot:
    """A square plot. Its x axis runs from 0 to 1, and its y axis from the first of `ticks` to the last."""

    def __init__(self, title: str, across: str, up: str, ticks: Sequence[float] = _FIFTHS) -> None:
        self._title, self._low, self._high = title, ticks[0], ticks[-1]
        self._keys: list[tuple[str, str]] = []
        self.parts: list[str] = []
        for tick in _FIFTHS:
            self.line([(tick, self._low), (tick, self._high)], "grid-line")
            self._text(self.place((tick, 0))[0], _TOP + _SIDE + 16, figure(tick, 1), 'text-anchor="middle"')
        for tick in ticks:
            self.line([(0, tick), (1, tick)], "grid-line")
            label = figure(tick, 1 if ticks is _FIFTHS else 2)
            self._text(_LEFT - 5, self.place((0, tick))[1] + 4, label, 'text-anchor="end"')
        self._text(_LEFT + _SIDE / 2, _TOP + _SIDE + 34, across, 'text-anchor="middle"')
        self._text(-_TOP - _SIDE / 2, 11, up, 'text-anchor="middle" transform="rotate(-90)"')

    def place(self, point: Point) -> tuple[float, float]:
        height = (point[1] - self._low) / (self._high - self._low)
        return round(_LEFT + _SIDE * point[0], 1), round(_TOP + _SIDE * (1 - height), 1)

    def _text(self, x: float, y: float, text: str, attributes: str = "") -> None:
        self.parts.append(f'<text x="{x:g}" y="{y:g}" {attributes}>{escape(text)}</text>')

    def line(self, points: Iterable[Point], style: str, label: str = "") -> None:
        """Draw a line, leaving out what lies below the plot. With a label, it gets an entry in the legend."""
        path, pen = [], "M"
        for point in points:
            if point[1] >= self._low:
                path.append("{}{:g} {:g}".format(pen, *self.place(point)))
            pen = "L" if point[1] >= self._low else "M"
        self.parts.append(f'<path class="{style}" d="{"".join(path)}"/>')
        if label:
            self._keys.append((style, label))

    def dot(self, point: Point, style: str, radius: int) -> None:
        x, y = self.place(point)
        self.parts.append(f'<circle class="{style}" cx="{x:g}" cy="{y:g}" r="{radius}"/>')

    def figure(self, below: str = "") -> str:
        y = _TOP + _SIDE + 38
        for style, label in self._keys:
            y += 17
            self.parts.append(f'<path class="{style}" d="M{_LEFT} {y - 4}h28"/>')
            self._text(_LEFT + 34, y, label)
        title = escape(self._title)
        return (
            f'<figure><figcaption>{title}</figcaption><svg class="chart" viewBox="0 0 320 {y + 8}" role="img" '
            f'aria-label="{title}">{"".join(self.parts)}</svg>{below}</figure>'
        )


def _curve_label(contender: Figures, section: Section) -> str:
    """A score leaves out the patients who lack its items, and its curve must not pass for one on all of them."""
    label = contender_label(contender.name)
    if contender.cases == section.cases:
        return label
    return _("%(name)s (on %(part)d of %(all)d)") % {"name": label, "part": contender.cases, "all": section.cases}


def roc_chart(section: Section) -> str:
    plot = Plot(_("ROC curve"), _("1 − specificity"), _("Sensitivity"))
    plot.line([(0, 0), (1, 1)], "reference")
    points = [(1 - each.specificity, each.sensitivity) for each in section.thresholds]
    plot.line([(1, 1), *points, (0, 0)], "ours", contender_label(section.contenders[0].name))
    for kind in ("rival", "score", PHYSICIANS):
        drawn = (each for each in section.contenders if each.kind == kind and each.roc)
        if best := max(drawn, key=lambda each: each.auroc or 0, default=None):
            plot.line(best.roc, kind, _curve_label(best, section))
    start = [each.k for each in section.thresholds].index(PUBLISHED_K)
    plot.dot(points[start], "marker", 5)
    texts = [threshold_text(each.k, each.sensitivity, each.specificity) for each in section.thresholds]
    places = " ".join("{:g},{:g}".format(*plot.place(point)) for point in points)
    label = escape(_("k, the cost of a needless operation over that of a missed case"))
    return plot.figure(
        f'<label class="needs-js">{label}<input type="range" min="0" max="{len(points) - 1}" value="{start}" '
        f'autocomplete="off" data-places="{places}" data-texts="{escape("|".join(texts))}"></label>'
        f"<output>{escape(texts[start])}</output>"
    )


def calibration_chart(section: Section) -> str:
    plot = Plot(_("Calibration"), _("Predicted probability"), _("Observed share"))
    plot.line([(each.predicted, each.observed) for each in section.calibration], "ours", _("Observed, with intervals"))
    plot.line([(0, 0), (1, 1)], "reference", _("Perfect calibration"))
    for each in section.calibration:
        plot.line([(each.predicted, each.low), (each.predicted, each.high)], "whisker")
        plot.dot((each.predicted, each.observed), "bin", 3)
    ours = section.contenders[0]
    text = _("Slope %(slope)s, intercept %(intercept)s") % {
        "slope": figure(ours.slope),
        "intercept": figure(ours.intercept, sign="+"),
    }
    return plot.figure(f"<p>{escape(text)}</p>")


def decision_chart(section: Section) -> str:
    step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.15, 0.2) if 5 * step >= section.positives / section.cases)
    ticks = [step * index for index in range(-1, 6)]
    plot = Plot(_("Decision curve"), _("Threshold probability"), _("Net benefit"), ticks)
    curve = section.decision_curve
    plot.line([(each.threshold, each.model) for each in curve], "ours", contender_label(section.contenders[0].name))
    plot.line([(each.threshold, each.treat_all) for each in curve], "rival", _("Treat everyone"))
    plot.line([(0, 0), (1, 0)], "reference", _("Treat nobody"))
    return plot.figure()
