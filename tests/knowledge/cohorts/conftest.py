import pytest

from tests.knowledge.cohorts.uploading import Uploader


@pytest.fixture
def uploader(published, cast, client_of, run_jobs, few_drawn_patients):
    return Uploader(client_of(cast.admin), run_jobs)
