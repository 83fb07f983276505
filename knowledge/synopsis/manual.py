"""Write the tables at the end of docs/pathway.md anew, from the shipped knowledge.

python -m knowledge.synopsis.manual docs/pathway.md
"""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from knowledge import i18n
from knowledge.appendicitis import shipped_base
from knowledge.base.knowledge_base import Knowledge
from knowledge.engine import fit
from knowledge.errors import InputError
from knowledge.synopsis.outline import outline
from knowledge.synopsis.threshold_table import threshold_table

BEGIN = "<!-- Written by `python -m knowledge.synopsis.manual docs/pathway.md`. Do not edit from here on. -->"
END = "<!-- End of the written tables. -->"


def tables(knowledge: Knowledge) -> str:
    with i18n.override("en"):
        parts, thresholds = outline(knowledge.base), threshold_table(knowledge)
        stages = ((box.stage.title, box.stage.facts[0], ", ".join(box.advice)) for box in parts.boxes)
        rows = (
            (row.who, *("<br>".join(line.text for line in cell.lines) for cell in row.cells)) for row in thresholds.rows
        )
        blocks = [
            "### The stages",
            _table(("Stage", "For whom", "Advice"), stages),
            "### Where the advice turns",
            "By the probability of appendicitis, with the default costs, for a patient who is not pregnant and has "
            f"these findings. {thresholds.patient}. A range spans the patients of its row.",
            _table(("Patient", *thresholds.columns), rows),
            "### The laws",
            _table(("Law", "Says"), ((law.title, *law.facts) for law in parts.laws)),
        ]
    return "\n\n".join(blocks)


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head_line, *lines = ("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in (head, *rows))
    return "\n".join([head_line, "|---" * len(head) + "|", *lines])


def with_tables(page: str, knowledge: Knowledge) -> str:
    before, begun, rest = page.partition(BEGIN)
    _old, ended, after = rest.partition(END)
    if not (begun and ended):
        raise InputError(f"The page needs these two lines:\n{BEGIN}\n{END}")
    return f"{before}{BEGIN}\n\n{tables(knowledge)}\n\n{END}{after}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("page", type=Path)
    page, base = parser.parse_args().page, shipped_base()
    try:
        text = with_tables(page.read_text(encoding="utf-8"), Knowledge(base, fit(base.rule_set())))
        page.write_text(text, encoding="utf-8", newline="\n")
    except (InputError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
