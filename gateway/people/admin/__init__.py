"""The console's pages for people, teams, invitations and domains."""

from importlib import import_module

from django.apps import apps
from django.contrib import admin

from gateway.people.admin import people, signup, teams  # noqa: F401

# The libraries' own pages would show secrets and edit addresses and providers behind the rules' back.
for _app in ("django.contrib.auth", "allauth.account", "allauth.mfa", "allauth.socialaccount"):
    import_module(f"{_app}.admin")
    for _model in apps.get_app_config(_app.rpartition(".")[2]).get_models():
        if admin.site.is_registered(_model):
            admin.site.unregister(_model)
