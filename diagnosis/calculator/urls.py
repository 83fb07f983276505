from django.urls import path

from diagnosis.calculator import views

app_name = "calculator"
urlpatterns = [
    path("", views.form, name="form"),
    path("advice/", views.update, name="update"),
    path("advice/version/", views.version, name="version"),
]
