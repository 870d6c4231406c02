from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def add_client(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    apps.get_model("oauth", "Client").objects.create(client_id="tollbridge", name="Tollbridge")


class Migration(migrations.Migration):
    dependencies = [("oauth", "0001_initial")]
    operations = [migrations.RunPython(add_client)]
