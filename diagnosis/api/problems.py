"""Why a request gets no answer. Nothing has changed when one of these is raised."""

from collections.abc import Iterable, Mapping

from knowledge.errors import InputError


class Problem(InputError):
    """A refusal with its HTTP status. `errors` holds a message for each place in the request that is at fault."""

    def __init__(
        self,
        status: int,
        detail: str,
        errors: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.errors = dict(errors or {})
        self.headers = dict(headers or {})


def place_of(steps: Iterable[str | int]) -> str:
    """Return the steps as a path into the request, such as `patients[2].findings.age`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in steps).removeprefix(".")
