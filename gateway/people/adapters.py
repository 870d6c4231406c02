"""Where allauth is told this gateway's rules."""

import logging
from typing import Any, NoReturn

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.utils import get_next_redirect_url
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.base import AuthError
from cryptography.fernet import InvalidToken
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from accounts.models import User
from accounts.tokens import digest
from gateway.catalog.sealing import seal, unseal
from gateway.people.admission import admit, way_in
from gateway.people.links import public_link, with_next
from gateway.people.models import EVERYONE, Domain
from gateway.people.notices import no_mail_server, notice

logger = logging.getLogger(__name__)


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "email_password_mismatch": "The address or the password is wrong.",
        "too_many_login_attempts": "Too many failed attempts. Try again in a few minutes.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return Domain.objects.exists()

    def is_safe_url(self, url: str) -> bool:
        # allauth would also trust every allowed host, and those include the visitor's own loopback.
        return url_has_allowed_host_and_scheme(url, {self.request.get_host()})

    def is_reauthentication_required(self, **options: Any) -> bool:
        # Someone who only ever signs in through a provider has nothing that could be asked for.
        required = super().is_reauthentication_required(**options)
        return bool(required and self.get_reauthentication_methods(self.request.user))

    def get_reauthentication_methods(self, user: User) -> list[dict[str, str]]:
        # With codes on, a password alone must not be enough to read the recovery codes or turn them off.
        methods = super().get_reauthentication_methods(user)
        return [method for method in methods if method["id"] == "mfa_reauthenticate"] or list(methods)

    def get_reset_password_from_key_url(self, key: str) -> str:
        next = get_next_redirect_url(self.request)
        return public_link("account_reset_password_from_key", *key.split("-", 1), next=next)

    def get_email_confirmation_url(self, request: HttpRequest, emailconfirmation: Any) -> str:
        return public_link("account_confirm_email", emailconfirmation.key)

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        if not settings.MAIL_CONFIGURED:
            raise ImmediateHttpResponse(no_mail_server(self.request, "Ask its operator for help."))
        super().send_mail(template_prefix, email, context)


def back_to_sign_in(request: HttpRequest, problem: str, next: str | None) -> NoReturn:
    """Keeps the destination, so that another way of signing in still ends there."""
    messages.error(request, problem)
    page = "socialaccount_connections" if request.user.is_authenticated else "account_login"
    raise ImmediateHttpResponse(redirect(with_next(reverse(page), next)))


class ProviderAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def populate_user(self, request: HttpRequest, sociallogin: Any, data: dict[str, Any]) -> Any:
        # An id means something only at the server that gave it. If the operator moves to another
        # server, its user 1 must not become whoever was user 1 at the last.
        server = sociallogin.provider.app.settings.get("server_url", "")
        sociallogin.account.uid = digest(f"{server} {sociallogin.account.uid}")
        name = data.get("name") or f"{data.get('first_name') or ''} {data.get('last_name') or ''}"
        sociallogin.user.name = str(name).strip()[:150]
        return super().populate_user(request, sociallogin, data)

    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        verified = [address for address in sociallogin.email_addresses if address.verified]
        welcome = [address for address in verified if way_in(address.email)]
        if not verified:
            problem = f"{sociallogin.provider.name} has not verified your address. Verify it there first."
            back_to_sign_in(request, problem, sociallogin.state.get("next"))
        if not welcome:
            problem = (
                f"{verified[0].email} has no account here. Ask the gateway's operator for an invitation."
            )
            back_to_sign_in(request, problem, sociallogin.state.get("next"))
        # GitHub lists several addresses. The account gets one, and an invited one is preferred.
        open_to_all = Domain.objects.filter(name=EVERYONE).first()
        address = min(welcome, key=lambda address: way_in(address.email) == open_to_all)
        address.primary = True
        sociallogin.email_addresses, sociallogin.user.email = [address], address.email
        return True

    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> User:
        try:
            with transaction.atomic():
                user: User = super().save_user(request, sociallogin, form)
                admit(user)
        except ValidationError as error:
            back_to_sign_in(request, error.messages[0], sociallogin.state.get("next"))
        return user

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any, exception: Any, extra_context: dict[str, Any]
    ) -> None:
        if exception:
            logger.warning("Signing in with %s failed: %.300r", provider.name, exception)
        outcome = "was cancelled" if error == AuthError.CANCELLED else "did not work. Try again"
        next = (extra_context.get("state") or {}).get("next")
        back_to_sign_in(request, f"Signing in with {provider.name} {outcome}.", next)


class TwoFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    def encrypt(self, text: str) -> str:
        return seal(text)

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return unseal(encrypted_text)
        except InvalidToken:
            text = (
                "The gateway's secret key has changed. Its operator can list the old one in "
                "TOLLBRIDGE_OLD_SECRET_KEYS, or turn your two-factor codes off."
            )
            raise ImmediateHttpResponse(notice(self.request, "Codes cannot be checked", text, 503)) from None
