import pytest

from knowledge import i18n


@pytest.fixture
def speak(monkeypatch):
    """Switch the language of the pure layers for one test."""
    return lambda code: monkeypatch.setattr(i18n, "_source", lambda: code)
