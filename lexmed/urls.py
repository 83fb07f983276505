from django.contrib.auth.decorators import login_not_required
from django.urls import include, path
from django.views.decorators.http import require_POST
from django.views.i18n import set_language

from knowledge.editing.views import synopsis
from lexmed import failures
from lexmed.demo import sign_in_links
from lexmed.operations import health

handler400 = failures.bad_request
handler500 = failures.server_error

urlpatterns = [
    path("", include("diagnosis.calculator.urls")),
    path("pathway/", synopsis.live, name="synopsis"),
    path("patients/", include("diagnosis.records.urls")),
    path("patients/demo/<str:token>/", sign_in_links.sign_in, name="demo_sign_in"),
    path("review/", include("diagnosis.review.urls")),
    path("", include("diagnosis.study.urls")),
    path("api/", include("diagnosis.api.urls")),
    path("smart/", include("diagnosis.integrations.smart.urls")),
    path("", include("diagnosis.integrations.hooks.urls")),
    path("knowledge/", include("knowledge.editing.urls")),
    path("calibration/", include("knowledge.calibration.urls")),
    path("cohorts/", include("knowledge.editing.cohort_urls")),
    path("playground/", include("knowledge.playground.urls")),
    path("accounts/", include("accounts.urls")),
    path("healthz", health.alive, name="healthz"),
    path("readyz", health.ready, name="readyz"),
    path("language/", login_not_required(require_POST(set_language)), name="set_language"),
]
