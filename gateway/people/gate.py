"""Closes the pages of allauth and of the admin console that would get around the sign-in rules."""

import logging
from typing import Any

from allauth.account.authentication import get_authentication_records
from allauth.account.utils import get_next_redirect_url
from allauth.mfa.utils import is_mfa_enabled
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

from gateway.people.links import with_next
from gateway.people.models import Domain
from gateway.people.notices import no_mail_server, notice

logger = logging.getLogger(__name__)

UNUSED = {
    "google_login_by_token",
    "openid_connect_logout",
    "openid_connect_logout_callback",
    "openid_connect_backchannel_logout",
    "account_request_reauthentication_code",
    "account_confirm_reauthentication_code",
}
REPLACED = {
    # Only an admin changes an address: else one mailbox could open account after account under a domain rule.
    "account_email": "account",
    "admin:password_change": "account_change_password",  # The console's own form has no rate limit.
}
PASSWORD_PAGES = {
    "account_signup",
    "finish_signup",
    "account_change_password",
    "account_set_password",
    "account_reauthenticate",
    "account_reset_password",
    "account_reset_password_from_key",
}


class SignInGate(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        assert request.resolver_match
        page = request.resolver_match.view_name
        if page in UNUSED:
            raise Http404
        if page in REPLACED:
            return redirect(REPLACED[page])
        if page == "admin:login" and request.method == "POST":
            # With an admin's session, this form would take anyone's password with no limit and no code.
            return redirect("admin:index")
        if settings.REQUIRE_SSO and (page in PASSWORD_PAGES or (page == "account_login" and request.POST)):
            return notice(request, "Passwords are turned off", "This gateway requires single sign-on.", 403)
        if page == "account_reauthenticate" and is_mfa_enabled(request.user):
            return redirect(with_next(reverse("mfa_reauthenticate"), get_next_redirect_url(request)))
        if not settings.MAIL_CONFIGURED:
            if page == "account_reset_password":
                return no_mail_server(request, "Ask its operator for a link that sets your password.")
            if page == "account_signup" and Domain.objects.exists():
                other = ", or sign in through a provider" if settings.SOCIALACCOUNT_PROVIDERS else ""
                advice = f"So it cannot verify your address. Ask its operator for an invitation link{other}."
                return no_mail_server(request, advice)
        if request.resolver_match.namespace == "admin" and page != "admin:logout" and request.user.is_staff:
            return _second_factor(request)
        return None

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        """allauth does not expect an OpenID provider's discovery document to be out of reach."""
        page = request.resolver_match and request.resolver_match.view_name
        # requests reports a failed connection, a bad status and a body that is not JSON as OSError.
        if page in ("openid_connect_login", "openid_connect_callback") and isinstance(exception, OSError):
            logger.error(
                "Cannot read the OpenID provider's settings: %s. Check TOLLBRIDGE_OIDC_URL.", exception
            )
            messages.error(request, "The sign-in provider cannot be reached. Try again later.")
            return redirect(with_next(reverse("account_login"), get_next_redirect_url(request)))
        return None


def _second_factor(request: HttpRequest) -> HttpResponse | None:
    """A session that is older than its person's codes, like the first admin's, must show one too."""
    if is_mfa_enabled(request.user):
        if all(record["method"] != "mfa" for record in get_authentication_records(request, request.user)):
            return redirect(with_next(reverse("mfa_reauthenticate"), request.get_full_path()))
    elif settings.ADMINS_NEED_TWO_FACTOR:
        messages.info(request, "The admin console needs two-factor codes. Set them up to go on.")
        return redirect("mfa_index")
    return None
