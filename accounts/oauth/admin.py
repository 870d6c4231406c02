from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.admin import ModelAdmin

from accounts.keys import revoke_key
from accounts.models import ApiKey
from accounts.oauth.devices import sign_out
from accounts.oauth.models import Device


class CredentialAdmin(ModelAdmin):  # type: ignore[misc]
    """An admin can see and revoke what people sign in with, but not make, edit or delete it."""

    actions = ["revoke"]
    search_fields = ["user__email", "name"]
    list_select_related = ["user"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_revoke_permission(self, request: HttpRequest) -> bool:
        return bool(super().has_change_permission(request))


@admin.register(Device)
class DeviceAdmin(CredentialAdmin):
    list_display = ["__str__", "user", "address", "created_at", "last_used_at", "revoked_at"]

    @admin.action(description="Sign out", permissions=["revoke"])
    def revoke(self, request: HttpRequest, devices: QuerySet[Device]) -> None:
        sign_out(pk__in=devices)


@admin.register(ApiKey)
class KeyAdmin(CredentialAdmin):
    list_display = ["name", "prefix", "user", "created_at", "expires_at", "last_used_at", "revoked_at"]

    @admin.action(description="Revoke", permissions=["revoke"])
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> None:
        for key in keys:
            revoke_key(key)
