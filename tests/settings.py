import atexit
import os
import shutil
import tempfile

_home = os.environ["LEXMED_HOME"] = tempfile.mkdtemp(prefix="lexmed-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
# Playwright keeps an event loop open in the thread that runs the tests.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"

from lexmed.settings import *  # noqa: E402, F403
from lexmed.settings import DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
CELERY_BROKER_URL = ""
TIME_ZONE = "UTC"
DATABASES["default"]["CONN_MAX_AGE"] = 0
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, as in use: the default database in memory cannot be shared between threads.
    DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
