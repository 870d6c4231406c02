"""Codes and tokens are stored only as hashes. The mixins are what Authlib asks of each kind of row."""

import re

from authlib.oauth2.rfc6749 import AuthorizationCodeMixin, ClientMixin, TokenMixin
from authlib.oauth2.rfc8628 import DeviceCredentialMixin
from django.db import models
from django.utils import timezone

from accounts.models import User

ACCESS_PREFIX = "tba_"
REFRESH_PREFIX = "tbr_"
# RFC 8252: a program on the person's own machine listens on whichever port is free.
LOOPBACK_REDIRECT = re.compile(
    r"http://(127\.0\.0\.1|\[::1\]|localhost)(:[0-9]{1,5})?(/[\w./~-]{0,200})?", re.ASCII
)


class Client(models.Model, ClientMixin):
    """A public client: it has no secret, and proves itself with PKCE."""

    client_id = models.SlugField(unique=True)
    name = models.CharField(max_length=100)
    is_active = models.BooleanField(default=True)

    def __str__(self) -> str:
        return self.name

    def get_client_id(self) -> str:
        return self.client_id

    def get_default_redirect_uri(self) -> None:
        return None

    def get_allowed_scope(self, scope: str | None) -> str:
        return ""

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        return bool(LOOPBACK_REDIRECT.fullmatch(redirect_uri))

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return method == "none"

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return True  # The server has only grants that suit a public client.


class Device(models.Model):
    """One sign-in, and the family of tokens that descend from it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="devices")
    client = models.ForeignKey(Client, models.CASCADE)
    name = models.CharField(max_length=100, blank=True)
    address = models.CharField(max_length=45, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name or "Unnamed device"


class Token(models.Model, TokenMixin):
    digest = models.CharField(max_length=64, unique=True)
    device = models.ForeignKey(Device, models.CASCADE, related_name="tokens")
    is_refresh = models.BooleanField()
    expires_at = models.DateTimeField(null=True, help_text="A refresh token has none until it is used.")

    def __str__(self) -> str:
        return f"Token of {self.device}"

    def check_client(self, client: Client) -> bool:
        return self.device.client_id == client.pk

    def get_scope(self) -> str:
        return ""


class Code(models.Model):
    digest = models.CharField(max_length=64, unique=True)
    client = models.ForeignKey(Client, models.CASCADE)
    device_name = models.CharField(max_length=100, blank=True)
    expires_at = models.DateTimeField()
    device = models.ForeignKey(Device, models.CASCADE, null=True, help_text="Set once the code is used.")

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"Code for {self.client}"

    def get_scope(self) -> str:
        return ""

    def is_expired(self) -> bool:
        return self.expires_at <= timezone.now()


class AuthorizationCode(Code, AuthorizationCodeMixin):
    user = models.ForeignKey(User, models.CASCADE)
    redirect_uri = models.CharField(max_length=300)
    code_challenge = models.CharField(max_length=130)
    code_challenge_method = "S256"

    def get_redirect_uri(self) -> str:
        return self.redirect_uri


class DeviceCode(Code, DeviceCredentialMixin):
    user_code_digest = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=45, blank=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, help_text="Who answered.")
    approved = models.BooleanField(default=False)
    polled_at = models.DateTimeField(null=True)

    def get_client_id(self) -> str:
        return self.client.client_id


class WrongGuess(models.Model):
    """A user code that matched nothing. Kept in the database so that the limit holds on every worker."""

    user = models.ForeignKey(User, models.CASCADE)
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.user} at {self.at}"
