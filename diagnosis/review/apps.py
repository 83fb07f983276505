from django.apps import AppConfig


class ReviewConfig(AppConfig):
    name = "diagnosis.review"

    def ready(self) -> None:
        from diagnosis.records.course.timeline import courses_shown
        from diagnosis.records.sharing.release import cases_withdrawn
        from diagnosis.review.analyses import discard_results
        from diagnosis.review.comments import note_as_seen

        cases_withdrawn.connect(discard_results)
        courses_shown.connect(note_as_seen)
