import pytest

from tests.diagnosis.api.calling import Caller


@pytest.fixture
def anyone(published):
    return Caller()


@pytest.fixture
def physician(published, cast):
    return Caller(cast.physician)
