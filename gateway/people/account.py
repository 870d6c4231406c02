"""The page that leads to a person's password, two-factor codes and providers."""

from allauth.mfa.utils import is_mfa_enabled
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


@login_required
def account_page(request: HttpRequest) -> HttpResponse:
    return render(request, "people/account.html", {"two_factor": is_mfa_enabled(request.user)})
