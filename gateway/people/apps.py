from django.apps import AppConfig


class PeopleConfig(AppConfig):
    name = "gateway.people"
    verbose_name = "Sign-up"

    def ready(self) -> None:
        from gateway.people import signals  # noqa: F401
