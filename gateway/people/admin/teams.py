from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from accounts.models import Team
from billing.amounts import to_credits
from billing.models import Plan
from billing.wallets import set_plan
from gateway.people.admin.base import Page, choice


class TeamForm(forms.ModelForm):  # type: ignore[type-arg]
    plan = choice(Plan.objects.all(), help_text="The members share one allowance.")

    class Meta:
        model = Team
        fields = ["name"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.instance.pk:
            self.initial["plan"] = self.instance.wallet.plan_id


@admin.register(Team)
class TeamAdmin(Page):
    form = TeamForm
    list_display = ["name", "plan", "members", "owners", "credits"]
    list_select_related = ["wallet__plan"]
    search_fields = ["name"]
    ordering = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Team]:
        owners = Q(memberships__is_owner=True, memberships__user__is_active=True)
        teams: QuerySet[Team] = super().get_queryset(request)
        return teams.annotate(size=Count("memberships"), owner_count=Count("memberships", filter=owners))

    def get_readonly_fields(self, request: HttpRequest, obj: Team | None = None) -> list[str]:
        return ["members", "owners", "credits"] if obj else []

    def has_delete_permission(self, request: HttpRequest, obj: Team | None = None) -> bool:
        return False  # Its wallet is part of the books.

    def plan(self, team: Team) -> Plan | None:
        return team.wallet.plan

    def credits(self, team: Team) -> str:
        return to_credits(team.wallet.credits)

    def members(self, team: Any) -> str:
        url = reverse("admin:accounts_user_changelist", query={"membership__team__id__exact": team.pk})
        return format_html(
            '<a class="text-primary-600 dark:text-primary-500" href="{}">{}</a>', url, team.size
        )

    @admin.display(description="Active owners")
    def owners(self, team: Any) -> int:
        return int(team.owner_count)

    def save_model(self, request: HttpRequest, team: Team, form: TeamForm, change: bool) -> None:
        team.save()
        set_plan(team, form.cleaned_data["plan"])
