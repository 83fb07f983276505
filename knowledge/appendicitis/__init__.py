"""The knowledge that ships with the package, as readable files."""

from functools import cache
from pathlib import Path

from knowledge.base.files import fingerprint, read_base
from knowledge.base.knowledge_base import KnowledgeBase

FOLDER = Path(__file__).parent


def shipped_files() -> dict[str, str]:
    patterns = ("*.toml", "rules/*.pit", "differential/*.pit", "counts/*.json")
    paths = (path for pattern in patterns for path in FOLDER.glob(pattern))
    return {path.relative_to(FOLDER).as_posix(): path.read_text(encoding="utf-8") for path in sorted(paths)}


@cache
def shipped_base() -> KnowledgeBase:
    return read_base(shipped_files())


@cache
def shipped_fingerprint() -> str:
    return fingerprint(shipped_base())
