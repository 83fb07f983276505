"""An uploaded file in the database, written and read a piece at a time."""

import hashlib
import io
from typing import IO, Any, BinaryIO

from django.utils.translation import gettext as _

from knowledge.cohorts.models import Piece, Upload
from knowledge.errors import InputError

PIECE_SIZE = 2**20


def write_file(upload: Upload, file: IO[bytes]) -> str:
    """Store the file in pieces, and return its SHA-256 digest."""
    digest = hashlib.sha256()
    for number, content in enumerate(iter(lambda: file.read(PIECE_SIZE), b"")):
        digest.update(content)
        Piece.objects.create(upload=upload, number=number, content=content)
    return digest.hexdigest()


def open_file(upload: Upload) -> BinaryIO:
    return io.BufferedReader(_Pieces(upload))


class _Pieces(io.RawIOBase):
    """A seekable file that fetches its pieces from the database as they are read."""

    def __init__(self, upload: Upload) -> None:
        self._upload = upload
        self._position = 0
        # A workbook with formulas is read in two places at once.
        self._recent: dict[int, bytes] = {}

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._upload.size)[whence]
        if position < 0:
            raise OSError("negative position")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._upload.size:
            return 0
        number, offset = divmod(self._position, PIECE_SIZE)
        part = self._piece(number)[offset : offset + len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)

    def _piece(self, number: int) -> bytes:
        if number not in self._recent:
            content = self._upload.pieces.filter(number=number).values_list("content", flat=True).first()
            if content is None:
                raise InputError(_("The upload has been discarded."))
            self._recent = dict([*list(self._recent.items())[-2:], (number, bytes(content))])
        return self._recent[number]
