"""The one settings file. The environment drives it; docs/operations.md lists the variables."""

from pathlib import Path

import environ
from csp.constants import NONE, SELF

from lexmed import __version__
from lexmed.operations import choices, exposure, storage

env = environ.Env()

PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

LEXMED_VERSION = __version__
LEXMED_DEMO = env.bool("LEXMED_DEMO", default=False)

DEBUG = False
SECRET_KEY = exposure.secret_key()
ALLOWED_HOSTS = [*exposure.LOOPBACK_NAMES, *exposure.host_names()]

# A site with a host name stands behind a proxy that speaks HTTPS.
PUBLIC = bool(exposure.host_names())
if PUBLIC:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^readyz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "lexmed",
    "diagnosis.calculator",
    "diagnosis.records",
    "diagnosis.review",
    "diagnosis.study",
    "diagnosis.api",
    "knowledge",
    "knowledge.editing",
    "knowledge.cohorts",
    "knowledge.calibration",
    "knowledge.playground",
    "accounts",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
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
    "lexmed.middleware.with_a_roomy_stack",
    "lexmed.operations.logs.log_requests",
    "csp.middleware.CSPMiddleware",
    "lexmed.middleware.never_store",
    "lexmed.operations.health.answer_probes",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    # This must come before the CSRF and sign-in middleware, since it keeps the forms that they refuse.
    "diagnosis.records.privacy.unsaved.keep_refused_input",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "accounts.middleware.remember_browsers",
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

DATABASES = {"default": storage.database()}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CELERY_BROKER_URL = choices.broker_url()
CELERY_BROKER_CONNECTION_MAX_RETRIES = None  # a worker waits for the broker however long it is away
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 5, "socket_timeout": 15}
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False  # a job needs no broker once it runs
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
JOB_LEASE_SECONDS = choices.job_lease()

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
# Browsers share cookies between the ports of a host, so a demo would sign people out of the real site.
SESSION_COOKIE_NAME = "demo_sessionid" if LEXMED_DEMO else "sessionid"
CSRF_COOKIE_NAME = "demo_csrftoken" if LEXMED_DEMO else "csrftoken"

ACCOUNT_ADAPTER = "accounts.adapters.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"username"}
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*", "password2*"]
ACCOUNT_USER_MODEL_EMAIL_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_PRESERVE_USERNAME_CASING = False
ACCOUNT_SESSION_REMEMBER = False
# Sign-ins are limited by account and never by IP address, since a whole hospital may share one address.
# Wrong two-factor codes count like wrong passwords.
ACCOUNT_RATE_LIMITS = {"login": None, "login_failed": "5/5m/key,30/d/key"}
MFA_ADAPTER = "accounts.adapters.TwoFactorAdapter"
MFA_TOTP_ISSUER = "Lexmed"
MFA_TOTP_TOLERANCE = 1
SINGLE_SIGN_ON = choices.single_sign_on()
SOCIALACCOUNT_ADAPTER = "accounts.sso.adapter.SingleSignOnAdapter"
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"provider_class": "accounts.sso.provider.Provider"}}

RECORD_SYSTEMS = choices.record_systems()
API_EXTENSIONS = ["diagnosis.integrations.fhir.endpoint.EXTENSION"]

# It holds rate limits, open launches and spent JWTs, which all processes share. A full cache would drop some.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "rate_limits",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

LANGUAGE_CODE = choices.language()
LANGUAGES = [("en", "English"), ("de", "Deutsch")]
# Django finds the translations of apps by itself, but `diagnosis` is a package of apps and not an app.
LOCALE_PATHS = [PACKAGE / "locale", PACKAGE.parent / "diagnosis" / "locale"]
TIME_ZONE = choices.time_zone()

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
    "formatters": {"json": {"()": "lexmed.operations.logs.JsonFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},  # a refusal has its line from lexmed.requests
        "gunicorn.http.wsgi": {"level": "ERROR"},  # it would warn of each HEAD request
        "waitress.queue": {"level": "ERROR"},
        "lexmed.requests": {"level": "INFO" if PUBLIC else "WARNING"},
        "knowledge.jobs": {"level": "INFO" if PUBLIC else "WARNING"},
    },
}
