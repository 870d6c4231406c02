from django.apps import AppConfig


class OAuthConfig(AppConfig):
    name = "accounts.oauth"
    verbose_name = "Device sign-in"

    def ready(self) -> None:
        from allauth.account.signals import password_changed, password_reset

        from accounts.oauth.devices import sign_out_everywhere

        # People change a password when they fear that someone else has it.
        password_changed.connect(sign_out_everywhere)
        password_reset.connect(sign_out_everywhere)
