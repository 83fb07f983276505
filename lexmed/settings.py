"""The one settings file. The environment drives it; docs/operations.md lists the variables."""

from pathlib import Path

import environ
from csp.constants import NONE, SELF

from lexmed import __version__, home

env = environ.Env()

PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

LEXMED_VERSION = __version__
LEXMED_HOME = home.prepare()
LEXMED_DEMO = env.bool("LEXMED_DEMO", default=False)

DEBUG = False
SECRET_KEY = env.str("LEXMED_SECRET_KEY", default="") or home.secret_key()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("LEXMED_HOSTS", default=[])]

INSTALLED_APPS = [
    "lexmed",
    "diagnosis.calculator",
    "diagnosis.records",
    "diagnosis.review",
    "diagnosis.api",
    "knowledge",
    "knowledge.editing",
    "knowledge.cohorts",
    "knowledge.playground",
    "accounts",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "lexmed.middleware.never_store",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    # Outside every guard that can turn a form away.
    "diagnosis.records.unsaved.keep_refused_input",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "accounts.middleware.answer_refusals",
    "accounts.middleware.SignInPolicy",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "knowledge.middleware.StillBuilding",
]

ROOT_URLCONF = "lexmed.urls"
WSGI_APPLICATION = "lexmed.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "lexmed.navigation.frame",
            ],
        },
    }
]
FORM_RENDERER = "lexmed.forms.Renderer"
# The default keeps messages in a cookie, and a message may name a patient.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
# Served straight from the package, so there is no collecting step to forget.
WHITENOISE_USE_FINDERS = True

DATABASES = {
    "default": env.db_url_config(env.str("DATABASE_URL"))
    if env.str("DATABASE_URL", default="")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": str(home.database_file())}
}
DATABASES["default"] |= {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # With SQLite's defaults, concurrent writers fail instead of waiting their turn.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CELERY_BROKER_URL = env.str("BROKER_URL", default="")
CELERY_TASK_IGNORE_RESULT = True
JOB_LEASE_SECONDS = env.float("LEXMED_JOB_LEASE", default=30)

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "/"
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
SESSION_COOKIE_AGE = 24 * 3600
# Browsers share cookies between the ports of a host, so a trial would sign people out of the real site.
SESSION_COOKIE_NAME = "trial_sessionid" if LEXMED_DEMO else "sessionid"
CSRF_COOKIE_NAME = "trial_csrftoken" if LEXMED_DEMO else "csrftoken"

ACCOUNT_ADAPTER = "accounts.adapters.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"username"}
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*", "password2*"]
ACCOUNT_USER_MODEL_EMAIL_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_PRESERVE_USERNAME_CASING = False
ACCOUNT_SESSION_REMEMBER = False
# By account and never by address: one address is a whole hospital. Wrong codes count like wrong passwords.
ACCOUNT_RATE_LIMITS = {"login": None, "login_failed": "5/5m/key,30/d/key"}
MFA_ADAPTER = "accounts.adapters.TwoFactorAdapter"
MFA_TOTP_ISSUER = "Lexmed"
MFA_TOTP_TOLERANCE = 1

# It holds only the counters of rate limits, which every process must share. A full cache would drop some.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "rate_limits",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

LANGUAGE_CODE = env.str("LEXMED_LANGUAGE", default="en")
LANGUAGES = [("en", "English"), ("de", "Deutsch")]
LOCALE_PATHS = [PACKAGE / "locale"]
TIME_ZONE = env.str("LEXMED_TIME_ZONE", default="UTC")

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF],
        "style-src": [SELF],
        "img-src": [SELF, "data:"],  # Pico draws its ticks and chevrons as data URIs
        "connect-src": [SELF],
        "form-action": [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
}
