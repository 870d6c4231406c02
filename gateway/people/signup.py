"""Opening an account with a password, from an invitation or through open sign-up.

The address is verified first and the account made after. So there is never an unverified account,
whose password a stranger could have chosen before the address's owner arrives.
"""

from datetime import timedelta
from typing import Any

from allauth.account.adapter import get_adapter
from allauth.account.utils import get_next_redirect_url, perform_login
from allauth.core import context, ratelimit
from django import forms
from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.core import signing
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from accounts.models import User
from accounts.people import add_person
from accounts.tokens import digest
from gateway.people.admission import admit, mailbox_is_taken, rule_for
from gateway.people.links import public_link
from gateway.people.models import Invitation
from gateway.people.notices import dead_link, notice

LINK_LIFETIME = timedelta(days=1)
SALT = "tollbridge sign-up"


class AddressForm(forms.Form):
    """Stands in for allauth's sign-up form."""

    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autocomplete": "email"}))

    def clean_email(self) -> str:
        email: str = self.cleaned_data["email"].lower()
        if not rule_for(email):
            domain = email.rpartition("@")[2]
            raise ValidationError(f"Sign-up is not open to {domain}. Use your work address, or get invited.")
        if not ratelimit.consume(context.request, action="signup_link", key=email):
            raise ValidationError("Too many links were requested for this address. Try again in 10 minutes.")
        return email

    def try_save(self, request: HttpRequest) -> tuple[None, HttpResponse]:
        email, next = self.cleaned_data["email"], get_next_redirect_url(request)
        # The page is the same either way, so it does not tell strangers who has an account.
        if User.objects.filter(email=email).exists():
            template, link = "people/mail/has_account", public_link("account_login", next=next)
        else:
            token = signing.dumps(email, salt=SALT)
            template, link = "people/mail/signup", public_link("finish_signup", token, next=next)
        get_adapter().send_mail(template, email, {"link": link})
        return None, notice(request, "Check your mail", f"We sent a link to {email}. Open it to go on.")


class NewAccountForm(forms.Form):
    name = forms.CharField(label="Name (optional)", max_length=150, required=False)
    password = forms.CharField(
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 8 characters.",
    )


@never_cache
@sensitive_post_parameters()
def finish_signup(request: HttpRequest, token: str) -> HttpResponse:
    try:
        email = signing.loads(token, salt=SALT, max_age=LINK_LIFETIME)
    except signing.BadSignature:
        return dead_link(request)
    if not rule_for(email) or User.objects.filter(email=email).exists():
        return dead_link(request)
    if mailbox_is_taken(email):
        return notice(
            request, "You have an account", "This mailbox already has one, under another address.", 409
        )
    return _new_account(request, email, None)


@never_cache
@sensitive_post_parameters()
def open_invitation(request: HttpRequest, token: str) -> HttpResponse:
    invitation = Invitation.objects.live().filter(digest=digest(token)).first()
    if not invitation:
        return dead_link(request)
    if not User.objects.filter(email=invitation.email).exists():
        return _new_account(request, invitation.email, invitation)
    if not invitation.team:
        return dead_link(request)
    # The link signs nobody in to an account that exists. Its owner answers on the team page.
    return _as_someone_else(request, invitation.email) or redirect("team")


def _as_someone_else(request: HttpRequest, email: str) -> HttpResponse | None:
    if request.user.is_authenticated and request.user.email != email:
        return render(request, "people/someone_else.html", {"email": email}, status=403)
    return None


def _new_account(request: HttpRequest, email: str, invitation: Invitation | None) -> HttpResponse:
    if refusal := _as_someone_else(request, email):
        return refusal
    form = None if settings.REQUIRE_SSO else NewAccountForm(request.POST or None)
    if form and form.is_valid():
        try:
            with transaction.atomic():
                user = add_person(email, **form.cleaned_data)
                admit(user, invitation)
        except (ValidationError, IntegrityError):  # Another request used the link first.
            return dead_link(request)
        response: HttpResponse = perform_login(request, user, redirect_url=get_next_redirect_url(request))
        return response
    page: dict[str, Any] = {"email": email, "invitation": invitation, "form": form}
    return render(request, "people/new_account.html", page)
