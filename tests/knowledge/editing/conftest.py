import pytest

from knowledge import appendicitis
from knowledge.base.files import fingerprint
from tests.knowledge.editing.desk import Desk


@pytest.fixture
def desk(published, cast, client_of, run_jobs, few_drawn_patients):
    return Desk(client_of(cast.admin), run_jobs)


@pytest.fixture
def beside(desk, cast, client_of, run_jobs):
    """Another admin in the same draft."""
    return Desk(client_of(cast.second_admin), run_jobs, desk.number)


@pytest.fixture
def elsewhere(desk, cast, client_of, run_jobs):
    """Another admin in a draft of their own."""
    return Desk(client_of(cast.second_admin), run_jobs)


@pytest.fixture
def release(monkeypatch):
    """Let the package ship other knowledge, as an upgrade would."""

    def ship(base):
        monkeypatch.setattr(appendicitis, "shipped_base", lambda: base)
        monkeypatch.setattr(appendicitis, "shipped_fingerprint", lambda: fingerprint(base))

    return ship
