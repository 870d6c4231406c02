import pytest
from django.core.cache import cache

from tests.support.gateway import add_plan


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
def outbox(site):
    site.EMAIL_BACKEND = "gateway.operations.mail.Outbox"
