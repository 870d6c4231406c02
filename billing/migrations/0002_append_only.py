"""Makes the database itself refuse to change or delete a ledger entry."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

REASON = "'ledger entries cannot be changed or deleted'"
TRIGGERS = {
    "sqlite": [
        f"CREATE TRIGGER entry_no_{action} BEFORE {action} ON billing_entry BEGIN SELECT RAISE(ABORT, {REASON}); END"
        for action in ("update", "delete")
    ],
    "postgresql": [
        "CREATE FUNCTION refuse_entry_change() RETURNS trigger LANGUAGE plpgsql AS"
        f" $$ BEGIN RAISE EXCEPTION {REASON} USING ERRCODE = 'integrity_constraint_violation'; END $$",
        "CREATE TRIGGER entry_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON billing_entry"
        " FOR EACH STATEMENT EXECUTE FUNCTION refuse_entry_change()",
    ],
}


def add_triggers(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in TRIGGERS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("billing", "0001_initial")]
    operations = [migrations.RunPython(add_triggers)]
