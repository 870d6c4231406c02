"""Checks every running total against the entries and calls behind it.

Each check is one statement, so it sees a consistent snapshot while calls go on.
"""

from collections.abc import Iterator

from django.db import connection

from billing.amounts import to_credits

# A call counts toward its wallet, its key and, in a team, its member.
CALL_HOLDERS = """(
    SELECT c.wallet_id, c.period, c.status, c.hold, c.credits, 'wallet' AS holder FROM billing_call c
    UNION ALL
    SELECT c.wallet_id, c.period, c.status, c.hold, c.credits, 'key:' || c.key_id
    FROM billing_call c WHERE c.key_id IS NOT NULL
    UNION ALL
    SELECT c.wallet_id, c.period, c.status, c.hold, c.credits, 'user:' || c.user_id
    FROM billing_call c JOIN billing_wallet w ON w.id = c.wallet_id WHERE w.team_id IS NOT NULL
) AS calls"""
WALLET = "'wallet ' || {}"
TALLY = "'wallet ' || wallet_id || ' in ' || period || ' (' || holder || ')'"

# What is compared: then the stored amounts and the amounts behind them, each as (subject, amount).
CHECKS = {
    "credits": (
        f"SELECT {WALLET.format('id')}, credits FROM billing_wallet",
        f"SELECT {WALLET.format('wallet_id')}, credits FROM billing_entry",
    ),
    "reserved credits": (
        f"SELECT {WALLET.format('id')}, reserved FROM billing_wallet",
        f"SELECT {WALLET.format('wallet_id')}, held - allowance + allowance_used FROM billing_tally"
        " WHERE holder = 'wallet' AND held > allowance - allowance_used",
    ),
    "allowance used": (
        f"SELECT {TALLY}, allowance_used FROM billing_tally",
        "SELECT 'wallet ' || e.wallet_id || ' in ' || c.period || ' (wallet)', -e.allowance"
        " FROM billing_entry e JOIN billing_call c ON c.id = e.call_id",
    ),
    "used": (f"SELECT {TALLY}, used FROM billing_tally", f"SELECT {TALLY}, credits FROM {CALL_HOLDERS}"),
    "held": (
        f"SELECT {TALLY}, held FROM billing_tally",
        f"SELECT {TALLY}, hold FROM {CALL_HOLDERS} WHERE status = 'open'",
    ),
    "charge": (
        "SELECT 'call ' || id, credits FROM billing_call",
        "SELECT 'call ' || call_id, -allowance - credits FROM billing_entry WHERE call_id IS NOT NULL",
    ),
}
DIFFERENCES = """
    WITH totals(subject, amount) AS ({}), history(subject, amount) AS ({})
    SELECT subject, SUM(total), SUM(behind) FROM (
        SELECT subject, amount AS total, 0 AS behind FROM totals
        UNION ALL SELECT subject, 0, amount FROM history
    ) AS amounts GROUP BY subject HAVING SUM(total) <> SUM(behind) ORDER BY subject
"""


def discrepancies() -> Iterator[str]:
    with connection.cursor() as cursor:
        for name, queries in CHECKS.items():
            cursor.execute(DIFFERENCES.format(*queries))
            for subject, total, behind in cursor.fetchall():
                yield f"{subject}: {name} is {to_credits(total)}, but its history gives {to_credits(behind)}"
