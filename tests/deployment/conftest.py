from contextlib import closing

import pytest

from tests.support.processes import Missing, Postgres, Redis


def running(kind):
    try:
        server = kind()
    except Missing as reason:
        pytest.skip(str(reason))
    with closing(server):
        yield server


@pytest.fixture(scope="module")
def postgres():
    yield from running(Postgres)


@pytest.fixture(scope="module")
def redis():
    yield from running(Redis)
