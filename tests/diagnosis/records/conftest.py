import pytest


@pytest.fixture
def doctor(published, cast):
    return cast.physician


@pytest.fixture
def signed_in(doctor, client_of):
    return client_of(doctor)
