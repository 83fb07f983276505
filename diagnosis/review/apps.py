from django.apps import AppConfig


class ReviewConfig(AppConfig):
    name = "diagnosis.review"

    def ready(self) -> None:
        from diagnosis.records.release import cases_withdrawn
        from diagnosis.review.analyses import discard_results

        cases_withdrawn.connect(discard_results)
