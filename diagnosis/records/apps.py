from django.apps import AppConfig


class RecordsConfig(AppConfig):
    name = "diagnosis.records"

    def ready(self) -> None:
        from diagnosis.records import watched
        from diagnosis.records.release import cases_for_learning
        from knowledge.calibration import sources
        from knowledge.cohorts import released_cases

        released_cases.register(cases_for_learning)
        sources.archives.append(sources.Archive(watched.any_outcome, watched.patients))
