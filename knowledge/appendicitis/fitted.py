"""The shipped knowledge, fitted, for commands that run without a database."""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from zipfile import BadZipFile, ZipFile

from platformdirs import user_cache_path

from knowledge.appendicitis import shipped_base
from knowledge.base.files import fingerprint
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.engine import Model
from knowledge.learning.fitting import build

VERSION = "shipped"
PACKAGE = Path(__file__).parent.parent
_FITTING_CODE = ("engine", "base", "learning")

Watcher = Callable[[], AbstractContextManager[Callable[[float], None] | None]]


def shipped_knowledge(watcher: Watcher = nullcontext) -> Knowledge:
    """Fit once and keep the arrays in the user's cache. `watcher` is entered only when there is fitting to do."""
    base = shipped_base()
    path = user_cache_path("lexmed", appauthor=False) / f"fits-{_cache_key(base)}.zip"
    with suppress(OSError, BadZipFile), ZipFile(path) as zip_file:
        return Knowledge.of_fits(base, [Model.from_bytes(zip_file.read(name)) for name in zip_file.namelist()], VERSION)

    with watcher() as progress:
        knowledge = build(base, version=VERSION, progress=progress)
    # If the cache cannot be written, the only harm is that the next start fits again.
    with suppress(OSError):
        _keep(knowledge, path)
    return knowledge


def _cache_key(base: KnowledgeBase) -> str:
    """Return a hash of the knowledge and of the fitting code, since the fits depend on both."""
    digest = hashlib.sha256(fingerprint(base).encode())
    for source in sorted(path for name in _FITTING_CODE for path in (PACKAGE / name).rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:32]


def _keep(knowledge: Knowledge, path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent, delete=False) as draft, ZipFile(draft, "w") as zip_file:
        for number, model in enumerate(knowledge.fits):
            zip_file.writestr(str(number), model.to_bytes())
    Path(draft.name).replace(path)
