from django.urls import path

from diagnosis.records.views import archive, compare, episode, examination, examine, owners, patient, resume

app_name = "records"
urlpatterns = [
    path("", archive.home, name="home"),
    path("follow-up/", archive.follow_up, name="follow_up"),
    path("release/", archive.standing_release, name="standing_release"),
    path("export/", archive.export, name="export"),
    path("compare/", compare.side_by_side, name="compare"),
    path("reassign/", owners.reassign, name="reassign"),
    path("new/", examine.examine, {"name": "new"}, name="new"),
    path("advice/<uuid:pk>/<slug:name>/", examine.live_advice, name="live_advice"),
    path("unsaved/<uuid:pk>/", resume.resume, name="resume"),
    path("unsaved/<uuid:pk>/discard/", resume.discard, name="discard"),
    path("<uuid:pk>/", patient.show, name="patient"),
    path("<uuid:pk>/details/", patient.details, name="details"),
    path("<uuid:pk>/erase/", patient.erase, name="erase"),
    path("<uuid:pk>/new-episode/", examine.examine, {"name": "new_episode"}, name="new_episode"),
    path("<uuid:pk>/hand-over/", owners.hand_over, name="hand_over"),
    path("<uuid:pk>/hand-over/cancel/", owners.take_back, name="take_back"),
    path("<uuid:pk>/hand-over/answer/", owners.answer, name="answer"),
    path("episodes/<uuid:pk>/re-examine/", examine.examine, {"name": "re_examine"}, name="re_examine"),
    path("episodes/<uuid:pk>/outcome/", episode.outcome, name="outcome"),
    path("episodes/<uuid:pk>/reminder/", episode.reminder, name="reminder"),
    path("episodes/<uuid:pk>/release/", episode.release, name="release"),
    path("examinations/<uuid:pk>/", examination.show, name="examination"),
    path("examinations/<uuid:pk>/action/", examination.action, name="action"),
    path("examinations/<uuid:pk>/withdraw/", examination.withdraw, name="withdraw"),
    path("examinations/<uuid:pk>/add-results/", examine.examine, {"name": "add_results"}, name="add_results"),
    path("examinations/<uuid:pk>/correct/", examine.examine, {"name": "correct"}, name="correct"),
    path("examinations/<uuid:pk>/similar/", compare.similar, name="similar"),
    path("examinations/<uuid:pk>/today/", compare.today, name="today"),
]
