from diagnosis.records.patients import Identity
from diagnosis.records.sharing.release import release_episode
from diagnosis.review import analyses
from diagnosis.review.codes import case_codes
from diagnosis.review.models import Analysis
from tests.access import MARKER, PHYSICIANS, REVIEWERS, Url
from tests.support.archive import save


def declare(cast):
    episode = save(cast.physician, Identity(MARKER)).episode
    release_episode(cast.physician, episode, for_review=True, for_learning=False)
    report, replay, evaluation = (analyses.ask(cast.reviewer, kind, {}).pk for kind in Analysis.Kind)
    return {
        "comments": Url(PHYSICIANS),
        "home": Url(REVIEWERS),
        "case": Url(REVIEWERS, "GET POST", tuple(case_codes([episode.pk]).values())),
        "compare": Url(REVIEWERS),
        "report": Url(REVIEWERS),
        "report_result": Url(REVIEWERS, "GET", (report,)),
        "report_export": Url(REVIEWERS, "GET", (report, "csv")),
        "replay": Url(REVIEWERS, "GET POST"),
        "replay_result": Url(REVIEWERS, "GET", (replay,)),
        "evaluation": Url(REVIEWERS, "GET POST"),
        "evaluation_result": Url(REVIEWERS, "GET", (evaluation,)),
        "evaluation_export": Url(REVIEWERS, "GET", (evaluation,)),
        "progress": Url(REVIEWERS, "GET", (report,)),
    }
