"""The backup file: a zip with one JSON line for each row of each table, and a manifest.

The manifest names the migrations that shaped the rows. A later release rebuilds that shape, loads the rows and
migrates on, so old backups need no readers of their own.
"""

import base64
import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any
from uuid import UUID
from zipfile import BadZipFile, ZipFile

from django.utils.translation import gettext as _

from knowledge.errors import InputError

FORMAT = 1
MANIFEST = "manifest.json"
UNREADABLE = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, LookupError, TypeError, ValueError)


class Damaged(InputError):
    def __init__(self) -> None:
        super().__init__(_("This is not a Lexmed backup, or it is damaged. Nothing was changed."))


class TooNew(InputError):
    def __init__(self) -> None:
        super().__init__(_("This data comes from a newer release of Lexmed. Upgrade Lexmed first."))


@dataclass(frozen=True)
class Table:
    model: str
    columns: list[str]
    rows: int
    sha256: str


@dataclass(frozen=True)
class Manifest:
    release: str
    made_at: str
    migrations: list[tuple[str, str]]
    tables: list[Table]


def write_table(zip_file: ZipFile, model: str, columns: list[str], rows: Iterable[Sequence[Any]]) -> Table:
    digest, count = hashlib.sha256(), 0
    with zip_file.open(f"{model}.jsonl", "w", force_zip64=True) as member:
        for row in rows:
            line = json.dumps(row, default=_as_text, separators=(",", ":")).encode() + b"\n"
            member.write(line)
            digest.update(line)
            count += 1
    return Table(model, columns, count, digest.hexdigest())


def write_manifest(zip_file: ZipFile, manifest: Manifest) -> None:
    zip_file.writestr(MANIFEST, json.dumps({"format": FORMAT, **asdict(manifest)}, indent=1))


def checked_manifest(zip_file: ZipFile) -> Manifest:
    """Return the manifest once every table's checksum is verified, so that damage is found before any change."""
    try:
        record = json.loads(zip_file.read(MANIFEST))
        if record["format"] > FORMAT:
            raise TooNew
        migrations = [(str(app), str(name)) for app, name in record["migrations"]]
        manifest = Manifest(record["release"], record["made_at"], migrations, [Table(**t) for t in record["tables"]])
        for table in manifest.tables:
            with zip_file.open(f"{table.model}.jsonl") as member:
                if hashlib.file_digest(member, "sha256").hexdigest() != table.sha256:  # type: ignore[call-overload]
                    raise Damaged
    except UNREADABLE:
        raise Damaged from None
    return manifest


def read_lines(zip_file: ZipFile, table: Table) -> Iterator[bytes]:
    with zip_file.open(f"{table.model}.jsonl") as member:
        yield from member


def _as_text(value: Any) -> str:
    """The text that the field's `to_python` reads back. Django's own encoder would drop the microseconds."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, UUID):
        return str(value)
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")
