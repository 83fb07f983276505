from django.urls import path

from diagnosis.study import views

app_name = "study"
urlpatterns = [
    path("review/study/", views.home, name="home"),
    path("review/study/<uuid:pk>/", views.show, name="show"),
    path("review/study/<uuid:pk>/<slug:kind>/", views.export, name="export"),
    path("patients/study/", views.take_part, name="take_part"),
]
