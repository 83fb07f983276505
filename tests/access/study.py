from diagnosis.records.patients import Identity
from tests.access import MARKER, PHYSICIANS, REVIEWERS, Url
from tests.support.archive import save
from tests.support.study import finish_study, start_study


def declare(cast):
    study = start_study(cast.reviewer, cast.physician)
    save(cast.physician, Identity(MARKER))
    finish_study(study)
    return {
        "home": Url(REVIEWERS, "GET POST"),
        "show": Url(REVIEWERS, "GET POST", (study.pk,)),
        "export": Url(REVIEWERS, "GET", (study.pk, "csv")),
        "take_part": Url(PHYSICIANS, "GET POST"),
    }
