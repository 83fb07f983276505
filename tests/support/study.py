"""Studies for tests."""

from datetime import timedelta

from django.utils import timezone

from diagnosis.study import conduct
from diagnosis.study.models import Study
from knowledge import versions


def start_study(reviewer, *physicians, **changes):
    now, knowledge = timezone.now(), versions.live()
    protocol = {
        "title": "Ward 3",
        "version_id": int(knowledge.version),
        "setting": knowledge.base.default_setting,
        "silent": False,
        "starts_at": now,
        "ends_at": now + timedelta(days=30),
        "follow_up_days": 30,
        "threshold": 0.5,
        **{"sensitivity": 0.9, "specificity": 0.8, "prevalence": 0.4, "precision": 0.05, "loss": 0.1},
    }
    study = Study(**protocol | changes)
    conduct.open_study(reviewer, study)
    for physician in physicians:
        conduct.take_part(physician, study)
    return study


def finish_study(study):
    conduct.stop_recruiting(study.opened_by, study)
    conduct.close(study.opened_by, study)
    study.refresh_from_db()
    return study
