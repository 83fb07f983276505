from django.urls import path

from knowledge.calibration import views

app_name = "calibration"
urlpatterns = [
    path("", views.home, name="home"),
    path("setting/", views.setting, name="setting"),
    path("jobs/<int:pk>/", views.job, name="job"),
]
