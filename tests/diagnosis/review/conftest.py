import pytest

from diagnosis.records.course.follow_up import Result, record_action, record_outcome
from diagnosis.records.sharing.release import release_episode
from diagnosis.review.codes import case_codes
from tests.support.archive import CLASSIC, save


@pytest.fixture
def treat(published, cast):
    """Examine, act, follow up and release. The examination gets the case's `code`."""

    def treat(typed=CLASSIC, action="", outcome="", *, by=cast.physician, released=True, target=None, **details):
        examination = save(by, target, typed, **details)
        if action:
            record_action(by, examination, action, "A reason")
        if outcome:
            result = Result("lost") if outcome == "lost" else Result("confirmed", outcome, "follow_up")
            record_outcome(by, examination.episode, result)
        release_episode(by, examination.episode, for_review=released, for_learning=False)
        (examination.code,) = case_codes([examination.episode_id]).values()
        return examination

    return treat


@pytest.fixture
def reviewer(cast, client_of):
    return client_of(cast.reviewer)


@pytest.fixture
def answered(reviewer, run_jobs):
    """The result page of what a response asked for."""

    def answered(response):
        assert response.status_code == 302, response.context["form"].errors
        run_jobs()
        return reviewer.get(response.url)

    return answered
