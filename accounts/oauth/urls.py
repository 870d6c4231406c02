from django.urls import path

from accounts.oauth import endpoints, pages

urlpatterns = [
    path(".well-known/oauth-authorization-server", endpoints.metadata),
    path("oauth/authorize", pages.authorize, name="oauth_authorization"),
    path("oauth/token", endpoints.token, name="oauth_token"),
    path("oauth/device", endpoints.endpoint, {"name": "device_authorization"}, "oauth_device_authorization"),
    path("oauth/revoke", endpoints.endpoint, {"name": "revocation"}, "oauth_revocation"),
    path("device", pages.device, name="device"),
    path("devices/", pages.devices, name="devices"),
    path("devices/<int:id>/revoke", pages.revoke_device, name="revoke_device"),
]
