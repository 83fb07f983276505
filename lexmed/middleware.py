from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils.cache import add_never_cache_headers

Handler = Callable[[HttpRequest], HttpResponse]


def never_store(get_response: Handler) -> Handler:
    """Any page may show a patient, so no browser or proxy may keep one. Static files are served before this."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        add_never_cache_headers(response)
        return response

    return middleware


def with_a_roomy_stack(get_response: Handler) -> Handler:
    """Answer each request within one chunk of Python's call stack.

    From 3.11, CPython keeps its frames in chunks of 16 kB. It asks the system for a new one whenever a call does not
    fit, and gives it back when that call returns. A loop that happens to run at the end of a chunk does so in every
    round, which costs a page with nested templates up to a tenth of its time.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        return get_response(request)

    # Chunks grow by doubling. So a frame of just over 256 kB gets one of 512 kB, and leaves half to the calls below.
    middleware.__code__ = middleware.__code__.replace(co_stacksize=2**15)
    return middleware
