"""The Celery application, which `lexmed worker` runs."""

import os

from celery import Celery
from celery.signals import setup_logging

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lexmed.settings")

app = Celery("lexmed")
app.config_from_object("django.conf:settings", namespace="CELERY")
# Celery's current application is per thread, and jobs are sent from a thread of their own.
app.set_default()


@setup_logging.connect
def keep_the_sites_logging(**details: object) -> None:
    """Any receiver of this signal keeps Celery from replacing the handlers that the settings made."""
