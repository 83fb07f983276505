from django.apps import AppConfig


class StudyConfig(AppConfig):
    name = "diagnosis.study"

    def ready(self) -> None:
        from diagnosis.records.course.blinding import episode_opened, estimate_given
        from diagnosis.records.lookup.export import further_columns
        from diagnosis.study import enrolment

        episode_opened.connect(enrolment.enrol)
        estimate_given.connect(enrolment.record_index_test)
        further_columns.update(enrolment.EXPORTED)
