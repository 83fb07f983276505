"""`diagnose` and `evaluate` take a pandas DataFrame. They are loaded on first use, so importing this stays instant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"
__all__ = ["InputError", "Report", "TableWarning", "diagnose", "evaluate"]

if TYPE_CHECKING:
    from knowledge.errors import InputError
    from knowledge.evaluation.report import Report
    from lexmed.frames import TableWarning, diagnose, evaluate
else:

    def __getattr__(name: str) -> Any:
        if name in __all__:
            return getattr(import_module("lexmed.frames"), name)
        raise AttributeError(f"module 'lexmed' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
