"""Safe on one machine with nothing set. Everything else comes from the environment: see docs/deploying.md."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from advisor import limits
from migrations_app import environment

PACKAGE = Path(__file__).resolve().parent
# A wheel holds templates/ and static/ inside the package. A checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

# The product

DRAFT_LIFETIME = timedelta(days=7)
UNDO_PERIOD = timedelta(days=30)
INVITE_LIFETIME = timedelta(days=7)
KEPT_UPLOADS = 10  # earlier sources of a plan that can be restored
INLINE_FILES = 40  # an upload past any of these is read by a worker
INLINE_CHARACTERS = 300_000
INLINE_TASKS = 2_000  # a short loop can make many
LOOK_AHEAD_SENSORS = 200  # from this many in a project, a worker prepares its pages and bulk answers
JOB_SILENCE = timedelta(seconds=environment.number("JOB_SILENCE", 60))  # after this, its worker counts as dead
JOB_ATTEMPTS = 3
JOB_QUEUE_LIMIT = timedelta(hours=1)
ANONYMOUS_CONVERSIONS = environment.number("ANONYMOUS_CONVERSIONS", 600)  # per address in 10 minutes; 0: no limit

# Where it is served

DEBUG = environment.flag("DEBUG")
SECRET_KEY = environment.text("SECRET_KEY") or environment.generated_secret_key()
PUBLIC_URL = environment.text("URL").rstrip("/")
_public = urlsplit(PUBLIC_URL)
if PUBLIC_URL and (_public.scheme not in ("http", "https") or not _public.hostname or _public.path):
    raise ImproperlyConfigured(f"SENSOR_ADVISOR_URL must look like https://advisor.example.com, not {PUBLIC_URL!r}.")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *environment.text("HOSTS").replace(",", " ").split()]
if _public.hostname:
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]

ALLAUTH_TRUSTED_PROXY_COUNT = environment.number("PROXIES", 1 if _public.scheme == "https" else 0)
if _public.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Storage

DATABASES: dict[str, Any]
HUEY: dict[str, Any] = {"name": "sensor-advisor", "immediate": False, "results": False}
if _url := os.environ.get("DATABASE_URL"):
    if urlsplit(_url).scheme not in ("postgres", "postgresql"):
        raise ImproperlyConfigured("DATABASE_URL must start with postgresql://. Leave it unset to use SQLite.")
    DATABASES = {"default": dj_database_url.parse(_url, conn_max_age=60, conn_health_checks=True)}
    # A migration makes the queue's tables, so that starting a process needs no database.
    HUEY |= {"huey_class": "huey.PostgresHuey", "dsn": _url, "create_tables": False}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": environment.data_folder() / "site.sqlite3",
            "CONN_MAX_AGE": None,
            # Writers take the lock up front and queue for it, where a late upgrade would fail at once.
            "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 60, "init_command": "PRAGMA journal_mode=WAL"},
        }
    }
    HUEY |= {"huey_class": "huey.SqliteHuey", "filename": str(environment.data_folder() / "jobs.sqlite3")}
HUEY["consumer"] = {"workers": 2, "max_delay": 0.5}
CACHES = {
    "default": {  # holds the rate limits, which every process must share
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Requests

INSTALLED_APPS = [
    "migrations_app",
    "migrations_app.api",
    "migrations_app.estate",
    "migrations_app.ops",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_htmx",
    "huey.contrib.djhuey",
    "template_partials",
]
MIDDLEWARE = [
    "migrations_app.middleware.health",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "migrations_app.logs.log_requests",
    "csp.middleware.CSPMiddleware",
    "migrations_app.middleware.keep_private",
    "migrations_app.api.errors.json_errors",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "migrations_app.multipart.keep_folders",
    "migrations_app.middleware.Refusals",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "migrations_app.urls"
WSGI_APPLICATION = "migrations_app.wsgi.application"
CSRF_FAILURE_VIEW = "migrations_app.views.errors.stale_form"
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
            ],
        },
    }
]
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # no collectstatic step
USE_I18N = False
TIME_ZONE = "UTC"

# A paste that is too large must still arrive, to go back into the box. A folder brings more than its source files.
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * limits.SOURCE_BYTES
DATA_UPLOAD_MAX_NUMBER_FILES = 5 * limits.UPLOAD_FILES
FILE_UPLOAD_HANDLERS = ["migrations_app.multipart.SentFileHandler"]

# Accounts

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"} for name in ("MinimumLength", "CommonPassword")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "projects"
PASSWORD_RESET_TIMEOUT = 24 * 3600
ACCOUNT_ADAPTER = "migrations_app.accounts.InvitedAccounts"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Sensor Advisor] "
ACCOUNT_SESSION_REMEMBER = True

SOCIALACCOUNT_ADAPTER = "migrations_app.accounts.ProviderAccounts"
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {}
OIDC_OPEN_SIGNUP = environment.flag("OIDC_OPEN_SIGNUP")
_form_targets = [SELF]
if _issuer := environment.text("OIDC_ISSUER"):
    _provider = {
        "provider_id": "sso",
        "name": environment.text("OIDC_NAME", "single sign-on"),
        "client_id": environment.text("OIDC_CLIENT_ID"),
        "secret": environment.text("OIDC_CLIENT_SECRET"),
        "settings": {"server_url": _issuer, "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {"APPS": [_provider]}
    # Browsers hold a form's redirects to form-action too, and a provider may pass sign-in on to another host.
    _form_targets.append(f"{urlsplit(_issuer).scheme}:")

EMAIL_HOST = environment.text("SMTP_HOST")
EMAIL_PORT = environment.number("SMTP_PORT", 587)
EMAIL_HOST_USER = environment.text("SMTP_USER")
EMAIL_HOST_PASSWORD = environment.text("SMTP_PASSWORD")
EMAIL_USE_TLS = environment.flag("SMTP_TLS", True)
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = environment.text("MAIL_FROM", f"sensor-advisor@{_public.hostname or 'localhost'}")

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        **{kind: [SELF] for kind in ("script-src", "style-src", "img-src", "connect-src")},
        "form-action": _form_targets,
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "migrations_app.logs.JsonLines"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {
        "handlers": ["stderr"],
        "level": environment.text("LOG_LEVEL", "INFO" if PUBLIC_URL else "WARNING").upper(),
    },
    "loggers": {
        "django": {"handlers": []},
        "django.request": {"level": "ERROR"},  # its warnings repeat the request log
        "huey": {"handlers": ["stderr"], "propagate": False},
    },
}
