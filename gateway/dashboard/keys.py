"""The page where a person manages their API keys."""

from datetime import timedelta
from uuid import uuid4

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts.keys import MOST_RATE, create_key, keys_of, revoke_key
from accounts.models import ApiKey, User
from billing.amounts import MOST_CREDITS, to_millionths
from gateway.catalog.offers import models_of


class KeyForm(forms.Form):
    name = forms.CharField(max_length=100, initial="My laptop")
    days = forms.TypedChoiceField(
        label="Expires",
        choices=[("", "Never"), *((days, f"In {days} days") for days in (7, 30, 90, 365))],
        coerce=int,
        required=False,
    )
    cap = forms.DecimalField(
        min_value=0,
        max_value=MOST_CREDITS,
        decimal_places=6,
        required=False,
        help_text="The most credits it can spend in each period of your plan.",
    )
    requests_per_minute = forms.IntegerField(min_value=1, max_value=MOST_RATE, required=False)
    concurrent_calls = forms.IntegerField(min_value=1, max_value=MOST_RATE, required=False)
    only_models = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple, required=False, help_text="Tick none for all of them."
    )

    def __init__(self, data: QueryDict | None, user: User) -> None:
        super().__init__(data, label_suffix="")
        self.user = user
        self.fields["only_models"].choices = [(name, name) for name in models_of(user)]  # type: ignore[attr-defined]

    def create(self) -> str | None:
        if not self.is_valid():
            return None
        fields = dict(self.cleaned_data)
        days, cap = fields.pop("days"), fields.pop("cap")
        expires_at = timezone.now() + timedelta(days=days) if days else None
        try:
            return create_key(
                self.user, expires_at=expires_at, cap=None if cap is None else to_millionths(cap), **fields
            )[1]
        except ValidationError as error:
            self.add_error(None, error.messages)
            return None


@login_required
@never_cache
def key_list(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    form = KeyForm(request.POST or None, request.user)
    # Reloading the page posts its form again, which must not make a second key.
    once = request.POST.get("once")
    if once and once == request.session.get("key_form"):
        return redirect("keys")
    if token := form.create():
        request.session["key_form"] = once
        form = KeyForm(None, request.user)
    keys = keys_of(request.user).order_by("-created_at")
    context = {"form": form, "token": token, "keys": keys, "url": settings.PUBLIC_URL, "now": timezone.now()}
    return render(request, "dashboard/keys.html", context | {"once": uuid4()})


@login_required
@require_POST
def revoke(request: HttpRequest, id: int) -> HttpResponse:
    key = get_object_or_404(ApiKey, pk=id, user=request.user)
    revoke_key(key)
    messages.success(request, f"Revoked {key}.")
    return redirect("keys")
