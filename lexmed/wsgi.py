import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lexmed.settings")

application = get_wsgi_application()

from knowledge.jobs.dispatcher import dispatcher  # noqa: E402 - needs the loaded apps

dispatcher.start()
