"""The cohort pages. The list and the pooling write to drafts, so they belong to the editor."""

from django.urls import include, path

from knowledge.editing.views import learning

app_name = "cohorts"
urlpatterns = [
    path("", learning.home, name="home"),
    path("pooling/<int:pk>/", learning.pooling_job, name="pooling"),
    path("pooling/<int:pk>/progress/", learning.pooling_progress, name="pooling_progress"),
    path("", include("knowledge.cohorts.urls")),
]
