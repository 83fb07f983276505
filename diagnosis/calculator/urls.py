from django.urls import path

from diagnosis.calculator import views

app_name = "calculator"
urlpatterns = [
    path("", views.form, name="form"),
    path("advice/", views.update, name="update"),
    path("advice/version/", views.version, name="version"),
    path("advice/report/", views.report, name="report"),
    path("advice/home/", views.home_sheet, name="home_sheet"),
]
