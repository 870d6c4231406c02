"""The page where a person manages their API keys."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts.keys import create_key, revoke_key
from accounts.models import ApiKey, User


class KeyForm(forms.Form):
    name = forms.CharField(max_length=100, initial="My laptop")


@login_required
@never_cache
def key_list(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    form = KeyForm(request.POST or None, label_suffix="")
    token = create_key(request.user, form.cleaned_data["name"])[1] if form.is_valid() else None
    keys = request.user.keys.filter(revoked_at=None).order_by("-created_at")
    context = {"form": form, "token": token, "keys": keys, "url": settings.PUBLIC_URL}
    return render(request, "dashboard/keys.html", context)


@login_required
@require_POST
def revoke(request: HttpRequest, id: int) -> HttpResponse:
    key = get_object_or_404(ApiKey, pk=id, user=request.user)
    revoke_key(key)
    messages.success(request, f"Revoked {key}.")
    return redirect("keys")
