from django.urls import path

from diagnosis.integrations.smart import views

app_name = "smart"
urlpatterns = [
    path("", views.home, name="home"),
    path("launch", views.launch, name="launch"),
    path("callback", views.callback, name="callback"),
    path("form/<uuid:key>/", views.form, name="form"),
]
