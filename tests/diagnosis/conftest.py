import pytest

from tests.diagnosis.api.calling import Caller
from tests.support.record_system import record_system


@pytest.fixture
def anyone(published):
    return Caller()


@pytest.fixture
def physician(published, cast):
    return Caller(cast.physician)


@pytest.fixture
def listed(published, settings):
    with record_system() as stand_in:
        settings.RECORD_SYSTEMS = (stand_in.system,)
        yield stand_in


@pytest.fixture
def unlisted():
    with record_system() as stand_in:
        yield stand_in
