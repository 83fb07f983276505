from django.urls import path

from diagnosis.review.views import cases, comments, evaluation, replay, report, results

app_name = "review"
urlpatterns = [
    path("", cases.home, name="home"),
    path("cases/<slug:code>/", cases.case, name="case"),
    path("comments/", comments.about_me, name="comments"),
    path("compare/", cases.compare, name="compare"),
    path("report/", report.count, name="report"),
    path("report/<uuid:pk>/", report.show, name="report_result"),
    path("report/<uuid:pk>/<slug:kind>/", report.export, name="report_export"),
    path("replay/", replay.ask, name="replay"),
    path("replay/<uuid:pk>/", replay.show, name="replay_result"),
    path("evaluation/", evaluation.ask, name="evaluation"),
    path("evaluation/<uuid:pk>/", evaluation.show, name="evaluation_result"),
    path("evaluation/<uuid:pk>/export/", evaluation.export, name="evaluation_export"),
    path("progress/<uuid:pk>/", results.progress, name="progress"),
]
