from django.urls import path

from diagnosis.integrations.hooks import views

app_name = "hooks"
urlpatterns = [
    path("cds-services", views.discovery, name="discovery"),
    path(f"cds-services/{views.SERVICE}", views.patient_view, name="patient_view"),
]
