"""The ways in which the engine refuses to give a number."""

from collections.abc import Sequence

from knowledge.engine.rules import Rule
from knowledge.engine.writing import write_rule
from knowledge.errors import InputError
from knowledge.i18n import gettext as _


class ParseError(InputError):
    """Text that cannot be read. Lines and columns count from 1; `reason` is the message without its place."""

    def __init__(self, reason: str, line: int, column: int, file: str = "") -> None:
        super().__init__(reason, line, column, file)
        self.reason, self.line, self.column, self.file = reason, line, column, file

    def __str__(self) -> str:
        text = _("line %(line)d, column %(column)d: %(reason)s") % vars(self)
        return f"{self.file}, {text}" if self.file else text


class RuleError(InputError):
    """Trouble that some rules cause. `indices` are their positions in the rule set."""

    SHOWN = 20

    def __init__(self, reason: str, rules: Sequence[Rule] = (), indices: Sequence[int] = ()) -> None:
        super().__init__(reason, rules, indices)
        self.reason, self.rules, self.indices = reason, tuple(rules), tuple(indices)

    def __str__(self) -> str:
        return self.describe()

    def describe(self, files: Sequence[str] = ()) -> str:
        """Return the reason, then a line for each rule. `files` may give the name of each rule's file."""
        lines = [self.reason]
        for position, rule in enumerate(self.rules[: self.SHOWN]):
            text = write_rule(rule, notes=False)
            if rule.line is not None:
                text = _("line %(line)d: %(rule)s") % {"line": rule.line, "rule": text}
            lines.append(f"{files[position]}, {text}" if files else text)
        if len(self.rules) > self.SHOWN:
            lines.append(_("Further rules: %(count)d") % {"count": len(self.rules) - self.SHOWN})
        return "\n  ".join(lines)


class Conflict(RuleError):
    """Rules that cannot hold together, although any smaller part of them can."""


class TooLarge(RuleError):
    """Exact answers would need larger tables than the engine allows. `rules` are the cause, if rules are."""


class NotConverged(RuleError):
    """The fit stopped short of its tolerance on `rules`."""


class ImpossibleEvidence(InputError):
    """The evidence, or a query's condition, has probability 0."""

    def __str__(self) -> str:
        return _("Impossible evidence: what is given has probability 0, so nothing follows from it.")
