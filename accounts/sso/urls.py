from django.urls import include, path

from accounts.sso import views
from accounts.sso.options import PROVIDER_ID

own = [path("", views.home, name="home"), path("start/", views.start, name="start")]

urlpatterns = [
    path("", include((own, "sso"))),
    path("callback/", views.callback, {"provider_id": PROVIDER_ID}, name="openid_connect_callback"),
]
