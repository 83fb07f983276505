"""Logs as lines of JSON that cannot name a patient.

A URL is logged as its route's pattern. An exception is logged as its type and stack, without its message, which may
quote a value, as a database's complaint about a row does.
"""

import json
import logging
import time
import traceback
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]

logger = logging.getLogger("lexmed.requests")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
        }
        request = getattr(record, "request", None)
        if isinstance(request, HttpRequest):
            # Django's own message holds the address itself.
            route = request.resolver_match.route if request.resolver_match else None
            line |= {"method": request.method, "route": route, "status": getattr(record, "status_code", None)}
            if hasattr(record, "milliseconds"):
                line["milliseconds"] = record.milliseconds
        elif record.exc_info and record.name.startswith("celery"):
            line["message"] = "Celery met an error"  # its own text quotes the exception
        else:
            line["message"] = record.getMessage()
        if record.exc_info and record.exc_info[0]:
            kind, _error, trace = record.exc_info
            line["exception"] = f"{kind.__module__}.{kind.__qualname__}"
            line["trace"] = [_place(frame) for frame in traceback.extract_tb(trace)]
        return json.dumps(line)


def _place(frame: traceback.FrameSummary) -> str:
    return f"{'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno} {frame.name}"


def log_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        start = time.perf_counter()
        response = get_response(request)
        elapsed = round(1000 * (time.perf_counter() - start))
        logger.info("request", extra={"request": request, "status_code": response.status_code, "milliseconds": elapsed})
        return response

    return middleware
