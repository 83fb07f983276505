from django.urls import path

from knowledge.playground import views

app_name = "playground"
urlpatterns = [
    path("", views.home, name="home"),
    path("<uuid:pk>/", views.experiment, name="experiment"),
    path("<uuid:pk>/board/", views.board, name="board"),
    path("<uuid:pk>/export/", views.export, name="export"),
]
