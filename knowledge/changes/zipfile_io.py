"""Exports a knowledge base as a zip of its text files, and reads such files from an upload."""

import io
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from knowledge.base.files import KNOWN, write_base
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.changes.rule_edits import require_few_enough
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.learning.counts import cohorts_of

MAX_MEGABYTES = 10
MAX_BYTES = MAX_MEGABYTES * 2**20
MAX_FILES = 100
FOLDERS = {".pit": "rules/", ".json": "counts/"}


class TooBig(InputError):
    def __init__(self) -> None:
        message = _("A knowledge base can have at most %(files)d files, of %(size)d MB in all once unpacked.")
        super().__init__(message % {"files": MAX_FILES, "size": MAX_MEGABYTES})


class Upload(NamedTuple):
    name: str
    size: int
    stream: IO[bytes]


def export(files: Mapping[str, str]) -> bytes:
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as zip_file:
        for path in sorted(files):
            zip_file.writestr(path, files[path])
    return buffer.getvalue()


def uploaded_files(uploads: Sequence[Upload]) -> tuple[dict[str, str], bool]:
    """Return each file's text by its path, and whether they came as a zip, which stands for a whole knowledge base."""
    if len(uploads) > MAX_FILES or sum(upload.size for upload in uploads) > MAX_BYTES:
        raise TooBig
    if not any(upload.name.lower().endswith(".zip") for upload in uploads):
        return _texts((upload.name, upload.stream.read()) for upload in uploads), False
    if len(uploads) > 1:
        raise InputError(_("Choose either one zip file or loose files."))
    return _texts(_members(uploads[0])), True


def fit_to_store(base: KnowledgeBase) -> KnowledgeBase:
    """Return an imported base with its counts validated and normalised. Refuse one that the database cannot hold."""
    require_few_enough(base.rules)
    require_few_enough(base.differential.rules)
    base = replace(base, counts={cohort.name: cohort.to_json() for cohort in cohorts_of(base)})
    for path, text in write_base(base).items():
        if "\\u0000" in text or text.encode(errors="replace").decode() != text:
            raise InputError(_("%(file)s holds an escaped character that is not text.") % {"file": path})
    return base


def _members(upload: Upload) -> Iterator[tuple[str, bytes]]:
    try:
        with ZipFile(upload.stream) as zip_file:
            members = [member for member in zip_file.infolist() if not member.is_dir() and not _litter(member.filename)]
            if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_BYTES:
                raise TooBig
            for member in members:
                with zip_file.open(member) as stream:
                    yield member.filename, stream.read(member.file_size)
    except (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        message = _("“%(file)s” cannot be unpacked. It is damaged, protected by a password, or not a zip file.")
        raise InputError(message % {"file": upload.name}) from error


def _litter(path: str) -> bool:
    """Return whether this is one of the files that macOS and Windows put into folders unasked."""
    name = PureWindowsPath(path).name.lower()
    return name.startswith(".") or name in ("thumbs.db", "desktop.ini")


def _texts(contents: Iterator[tuple[str, bytes]]) -> dict[str, str]:
    """Return each file's text by its path in a knowledge base. The name alone decides that, whatever its folder was."""
    files: dict[str, str] = {}
    for packed_as, content in contents:
        name = PureWindowsPath(packed_as)
        suffix = name.suffix.lower()
        path = FOLDERS.get(suffix, "") + (name.stem if suffix == ".json" else name.stem.lower()) + suffix
        path = next((known for known in KNOWN if known.endswith(f"/{name.name.lower()}")), path)
        if path in files:
            raise InputError(_("The file %(file)s is there twice.") % {"file": path})
        try:
            files[path] = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
        except UnicodeDecodeError as error:
            place = {"file": path, "line": content[: error.start].count(b"\n") + 1}
            raise InputError(
                _("%(file)s, line %(line)d: this is not UTF-8 text. Save the file as UTF-8.") % place
            ) from error
    return files
