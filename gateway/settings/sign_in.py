"""Who gets in, and how."""

from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from gateway.settings.providers import configured_providers
from gateway.settings.site import PUBLIC_URL, env


def _switch(name: str) -> bool:
    """A misspelt value must not quietly leave a safeguard off."""
    value = env.str(name, "").strip().lower()
    if value not in ("1", "true", "yes", "on", "", "0", "false", "no", "off"):
        raise ImproperlyConfigured(f"{name} must be 1 or 0, not {value!r}.")
    return value in ("1", "true", "yes", "on")


SOCIALACCOUNT_PROVIDERS = configured_providers()
REQUIRE_SSO = _switch("TOLLBRIDGE_REQUIRE_SSO")
if REQUIRE_SSO and not SOCIALACCOUNT_PROVIDERS:
    raise ImproperlyConfigured("TOLLBRIDGE_REQUIRE_SSO is on, but no sign-in provider is set up.")
ADMINS_NEED_TWO_FACTOR = _switch("TOLLBRIDGE_ADMINS_NEED_TWO_FACTOR")
INVITATION_DAYS = 7

DEFAULT_FROM_EMAIL = (
    env.str("TOLLBRIDGE_MAIL_FROM", "") or f"Tollbridge <tollbridge@{urlsplit(PUBLIC_URL).hostname}>"
)

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = [
    "accounts.backends.SingleSignOnOnly"
    if REQUIRE_SSO
    else "allauth.account.auth_backends.AuthenticationBackend"
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_REDIRECT_URL = "/"

ACCOUNT_ADAPTER = "gateway.people.adapters.AccountAdapter"
ACCOUNT_FORMS = {
    "signup": "gateway.people.signup.AddressForm",
    "reset_password": "gateway.people.forms.ResetForm",
}
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*", "password2*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "mandatory"
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_DEFAULT_HTTP_PROTOCOL = urlsplit(PUBLIC_URL).scheme
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_REAUTHENTICATION_METHODS = ["mfa"] if REQUIRE_SSO else ["password", "mfa"]
ACCOUNT_RATE_LIMITS = {
    "login": "30/m/ip",
    "login_failed": "10/m/ip,5/5m/key",
    "signup_link": "3/10m/key",
    "invite": "20/h/user",
}

SOCIALACCOUNT_ADAPTER = "gateway.people.adapters.ProviderAdapter"
SOCIALACCOUNT_FORMS = {"disconnect": "gateway.people.forms.DisconnectForm"}
# An address opens the account that has it, but only if the provider says that it verified the address.
SOCIALACCOUNT_EMAIL_AUTHENTICATION = SOCIALACCOUNT_EMAIL_AUTHENTICATION_AUTO_CONNECT = True
SOCIALACCOUNT_REAUTHENTICATION_REQUIRED = True

MFA_ADAPTER = "gateway.people.adapters.TwoFactorAdapter"
MFA_TOTP_ISSUER = "Tollbridge"
MFA_TOTP_TOLERANCE = 1  # A code that was typed as it rolled over still counts.
