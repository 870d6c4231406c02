"""What the console's pages share."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from unfold.admin import ModelAdmin
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldBooleanSwitchWidget


class Page(ModelAdmin):  # type: ignore[misc]
    def show(self, request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
        frame = self.admin_site.each_context(request) | {"opts": self.opts, "title": title}
        return render(request, f"admin/people/{template}.html", frame | context)


def choice(rows: QuerySet[Any], **options: Any) -> "forms.ModelChoiceField[Any]":
    return forms.ModelChoiceField(
        rows.order_by("name"), required=False, empty_label="None", widget=UnfoldAdminSelectWidget, **options
    )


def switch(label: str, help_text: str = "") -> forms.BooleanField:
    return forms.BooleanField(
        label=label, help_text=help_text, required=False, widget=UnfoldBooleanSwitchWidget
    )
