"""Write the shipped counts, base rates and induced rules anew.

    python -m knowledge.appendicitis.regenerate FOLDER

FOLDER holds the cohorts' files and the table of visits. Without it the shipped counts and the differential stay, and
only the other rules are induced again.
"""

import argparse
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from knowledge.appendicitis import FOLDER, shipped_files, visits
from knowledge.appendicitis.mappings import find_mapping
from knowledge.base.catalogue import Catalogue
from knowledge.base.files import COUNTED, RULE_FILES, VARIABLES, read_base, write_base
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.errors import InputError
from knowledge.learning.counts import CohortCounts, cohorts_of, count
from knowledge.learning.induction import induce
from knowledge.tables import read_table

NOTICE = "// Written by `python -m knowledge.appendicitis.regenerate`. Do not edit. See docs/induction.md.\n"


@dataclass(frozen=True)
class Cohort:
    name: str
    """Also the name of its mapping."""
    file: str
    credit: str


COHORTS = (
    Cohort(
        "lexmed",
        "app1.data",
        "Operated patients of the original Lexmed database, from W. Ertel's course material. No licence stated.",
    ),
    Cohort(
        "regensburg",
        "regensburg.xlsx",
        "Regensburg Pediatric Appendicitis data: Marcinkevičs et al., Medical Image Analysis 91:103042 (2024), "
        "doi:10.5281/zenodo.7711412. CC BY-NC 4.0.",
    ),
)


def generated_files(data: Path | None) -> dict[str, str]:
    """The text of every generated file, by its path in the knowledge base."""
    generated = (VARIABLES, RULE_FILES["induced"])
    base = read_base({path: text for path, text in shipped_files().items() if path not in (*generated, COUNTED)})
    cohorts = [_count(cohort, data, base.catalogue) for cohort in COHORTS] if data else cohorts_of(base)
    files = write_base(induce(base, cohorts))
    counts = {path: text for path, text in files.items() if path.startswith("counts/")}
    differential = {COUNTED: _counted_differential(base, data)} if data else {}
    return counts | {path: NOTICE + files[path] for path in generated} | differential


def _counted_differential(base: KnowledgeBase, data: Path) -> str:
    table = visits.read_visits(data / visits.FILE, base.catalogue)
    counted = replace(base, differential=visits.with_counted(base.differential, base.catalogue, table))
    credit = "".join(f"// {line}\n" for line in visits.CREDIT.splitlines())
    return NOTICE.replace("induction.md", "differential.md") + credit + write_base(counted)[COUNTED]


def _count(cohort: Cohort, data: Path, catalogue: Catalogue) -> CohortCounts:
    table = read_table(data / cohort.file, catalogue, find_mapping(cohort.name))
    table.require_readable()
    return count(table.cases, catalogue, cohort.name, table.fingerprint, cohort.credit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, help=", ".join([*(c.file for c in COHORTS), visits.FILE]))
    try:
        files = generated_files(parser.parse_args().folder)
    except (InputError, OSError) as error:
        sys.exit(str(error))
    for path, text in files.items():
        (FOLDER / path).write_text(text, encoding="utf-8", newline="\n")
        print(FOLDER / path)


if __name__ == "__main__":
    main()
