from django.apps import AppConfig
from django.db.models.signals import post_delete, post_save


class CatalogConfig(AppConfig):
    name = "gateway.catalog"

    def ready(self) -> None:
        from gateway.catalog.snapshot import SOURCES, mark_changed

        for table in SOURCES:
            post_save.connect(mark_changed, sender=table)
            post_delete.connect(mark_changed, sender=table)
