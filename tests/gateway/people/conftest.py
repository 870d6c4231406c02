import pytest
from django.core.cache import cache

from tests.support.gateway import add_plan
from tests.support.services import free_port


@pytest.fixture
def site(db, settings):
    """A gateway in this process, with a mail server, under a public URL that requests do not name."""
    settings.PUBLIC_URL = "https://gateway.example"
    settings.MAIL_CONFIGURED = True
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    cache.clear()
    return settings


@pytest.fixture
def plan(site):
    return add_plan()


@pytest.fixture
def dead_mail_server(site):
    site.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    site.EMAIL_HOST, site.EMAIL_PORT = "127.0.0.1", free_port()
