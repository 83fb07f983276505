from django.urls import path

from knowledge.cohorts import upload_views, views

urlpatterns = [
    path("<int:pk>/delete/", views.delete, name="delete"),
    path("upload/", upload_views.new, name="new"),
    path("upload/<uuid:pk>/", upload_views.columns, name="columns"),
    path("upload/<uuid:pk>/values/", upload_views.values, name="values"),
    path("upload/<uuid:pk>/check/", upload_views.check, name="check"),
    path("upload/<uuid:pk>/progress/", upload_views.progress, name="progress"),
    path("upload/<uuid:pk>/mapping.toml", upload_views.mapping_file, name="mapping"),
    path("upload/<uuid:pk>/discard/", upload_views.discard, name="discard"),
]
