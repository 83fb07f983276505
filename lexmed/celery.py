"""The Celery application: `celery --app lexmed.celery worker`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lexmed.settings")

app = Celery("lexmed")
app.config_from_object("django.conf:settings", namespace="CELERY")
# Celery's current application is per thread, and jobs are sent from a thread of their own.
app.set_default()
