"""The pages for requests that ended in an exception. They need no database, which may be what failed."""

import errno
import logging
import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views import defaults

logger = logging.getLogger(__name__)


def server_error(request: HttpRequest) -> HttpResponse:
    return _storage_failed() if _is_of_storage(sys.exception()) else defaults.server_error(request)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Answer a bad request, unless the cause is a failure of storage.

    Django takes a session that cannot be written for one that was ended meanwhile, and reports a bad request.
    """
    if not _is_of_storage(exception):
        return defaults.bad_request(request, exception)
    logger.error("A session could not be stored", exc_info=exception)
    return _storage_failed()


def _is_of_storage(error: BaseException | None) -> bool:
    while error:
        is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        if is_full or isinstance(error, OperationalError | InterfaceError):
            return True
        error = error.__context__
    return False


def _storage_failed() -> HttpResponse:
    return HttpResponse(render_to_string("storage_failed.html"), status=503, headers={"Retry-After": "60"})
