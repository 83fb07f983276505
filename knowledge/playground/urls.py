from django.urls import path

from knowledge.playground import example_views, views

app_name = "playground"
urlpatterns = [
    path("", example_views.home, name="home"),
    path("examples/<slug:key>/", example_views.example, name="example"),
    path("examples/<slug:key>/board/", example_views.board, name="example_board"),
    path("examples/<slug:key>/export/", example_views.export, name="example_export"),
    path("run/", views.run, name="run"),
    path("<uuid:pk>/", views.experiment, name="experiment"),
    path("<uuid:pk>/board/", views.board, name="board"),
    path("<uuid:pk>/export/", views.export, name="export"),
]
