"""What the fit of a draft found, as it is stored with the draft."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from knowledge.changes.checks import StoredCheck
from knowledge.changes.rule_edits import Move as RuleMove
from knowledge.evaluation.comparison import Comparison, Move, Side

Effect = tuple[int, float, float]
"""A rule's position, and the value that the model takes with the rule widened and without the rule."""


@dataclass(frozen=True)
class Preview:
    patients: str
    """Whom it compares: “live” or “draft” for patients drawn from that model, or a stored cohort's number."""
    comparison: Comparison
    cohort: str = ""
    learned_from: bool = False
    """Whether either side's rules were induced from that cohort, which flatters it."""

    def to_json(self) -> dict[str, Any]:
        record = asdict(self)
        record |= record.pop("comparison")
        for move in record["moves"]:
            move["from"], move["to"] = move.pop("before"), move.pop("after")
        return record

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "Preview":
        moves = tuple(Move(m["from"], m["to"], m["count"], m["ill"], m["well"]) for m in record["moves"])
        sides = Side(**record["before"]), Side(**record["after"])
        comparison = Comparison(record["total"], moves, record["ill"], record["well"], *sides)
        return cls(record["patients"], comparison, record.get("cohort", ""), record.get("learned_from", False))


@dataclass(frozen=True)
class FitReport:
    """Either the checks and the preview, or the trouble with some rules."""

    checks: tuple[StoredCheck, ...] = ()
    preview: Preview | None = None
    trouble: str = ""
    """Empty, or one of conflict, impossible, too_large, not_converged, too_tied and too_many_results."""
    rules: tuple[int, ...] = ()
    """The positions in `base.rule_set()` of the rules that cause the trouble."""
    widenings: Mapping[str, list[RuleMove]] = field(default_factory=dict)
    of_differential: bool = False
    """Whether the trouble is in the differential. The positions are then among its rules."""
    effects: Sequence[Effect] = ()
    """What is left of each local rule that the smallest widening moves."""
    results: Mapping[str, int] = field(default_factory=dict)
    """If the advice is too slow, this has the number of possible results of each test that it weighs."""

    @property
    def broken(self) -> list[StoredCheck]:
        return [check for check in self.checks if not check.passed]

    @property
    def newly_broken(self) -> list[StoredCheck]:
        """The broken checks that are not inherited. Publishing over them needs a second reason."""
        return [check for check in self.broken if not check.inherited]

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"preview": self.preview and self.preview.to_json()}

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "FitReport":
        return cls(
            tuple(StoredCheck(**check) for check in record.get("checks", ())),
            Preview.from_json(record["preview"]) if record.get("preview") else None,
            record.get("trouble", ""),
            tuple(record.get("rules", ())),
            record.get("widenings", {}),
            record.get("of_differential", False),
            record.get("effects", ()),
            record.get("results", {}),
        )
