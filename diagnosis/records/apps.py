from django.apps import AppConfig


class RecordsConfig(AppConfig):
    name = "diagnosis.records"

    def ready(self) -> None:
        from diagnosis.records.release import cases_for_learning
        from knowledge.cohorts import local

        local.register(cases_for_learning)
