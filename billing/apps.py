from django.apps import AppConfig
from django.db.models.signals import post_save


class BillingConfig(AppConfig):
    name = "billing"

    def ready(self) -> None:
        from billing.wallets import open_wallet

        post_save.connect(open_wallet, sender="accounts.User")
        post_save.connect(open_wallet, sender="accounts.Team")
