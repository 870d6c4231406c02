"""Reads and writes the rows behind many holds or charges at once.

This is plain SQL, the same on SQLite and PostgreSQL, because it runs twice for every model call
and the ORM would take several times as long as the rest of the call.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any

from django.db import connection

from accounts.callers import Caller
from billing.books import WHOLE_WALLET, Book, Count, Funds, Share

TallyKey = tuple[int, str, str]
COUNTED = [field.name for field in fields(Count)]
_counted = attrgetter(*COUNTED)


def marks(values: Collection[object]) -> str:
    return ", ".join(["%s"] * len(values))


def select(sql: str, *lists: Collection[Any]) -> list[tuple[Any, ...]]:
    """Runs `sql`, in which each {} stands for one of the lists."""
    with connection.cursor() as cursor:
        cursor.execute(sql.format(*map(marks, lists)), [value for values in lists for value in values])
        return list(cursor.fetchall())


def insert(table: str, rows: Sequence[dict[str, Any]], on_conflict: str = "") -> None:
    if rows:
        values = ", ".join([f"({marks(rows[0])})"] * len(rows))
        with connection.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO {table} ({', '.join(rows[0])}) VALUES {values} {on_conflict}",
                [value for row in rows for value in row.values()],
            )


def update(table: str, rows: Sequence[dict[str, Any]]) -> None:
    """Each row's last column is its id."""
    if rows:
        changes = ", ".join(f"{column} = %s" for column in list(rows[0])[:-1])
        with connection.cursor() as cursor:
            cursor.executemany(
                f"UPDATE {table} SET {changes} WHERE id = %s", [list(row.values()) for row in rows]
            )


def _caps(caller: Caller) -> dict[str, int | None]:
    # Counted with or without a cap, so that a cap set later covers the whole period.
    caps = {f"user:{caller.user_id}": caller.member_cap} if caller.team_id else {}
    return caps | ({f"key:{caller.key_id}": caller.key_cap} if caller.key_id else {})


class Books:
    """Some wallets, loaded for one transaction. A wallet's lock also guards its tallies and calls."""

    def __init__(self, wallet_ids: Iterable[int], *, lock: bool = True) -> None:
        # Locking in the order of ids rules out deadlock between processes.
        rows = select(
            "SELECT w.id, w.credits, w.reserved, COALESCE(p.allowance, 0), COALESCE(p.period, 'month')"
            " FROM billing_wallet w LEFT JOIN billing_plan p ON p.id = w.plan_id"
            " WHERE w.id IN ({}) ORDER BY w.id"
            + (" FOR NO KEY UPDATE OF w" if lock and connection.features.has_select_for_update else ""),
            set(wallet_ids),
        )
        self.funds = {row[0]: Funds(*row) for row in rows}
        self._funds_as_read = {row[0]: row[1:3] for row in rows}
        self._counts: dict[TallyKey, Count] = {}
        self._counts_as_read: dict[TallyKey, tuple[Any, ...]] = {}

    def open(self, wanted: Sequence[tuple[int, str, Caller]]) -> list[Book]:
        """A book for each wallet, period and caller. Books of one wallet share their rows."""
        caps = [_caps(caller) for _, _, caller in wanted]
        rows = select(
            f"SELECT wallet_id, period, holder, {', '.join(COUNTED)} FROM billing_tally"
            " WHERE wallet_id IN ({}) AND period IN ({}) AND holder IN ({})",
            self.funds,
            {period for _, period, _ in wanted},
            {WHOLE_WALLET}.union(*caps),
        )
        self._counts_as_read = {row[:3]: row[3:] for row in rows}
        return [
            Book(
                self.funds[wallet_id],
                self._count((wallet_id, period, WHOLE_WALLET)),
                [Share(holder, self._count((wallet_id, period, holder)), cap) for holder, cap in own.items()],
            )
            for (wallet_id, period, _), own in zip(wanted, caps, strict=True)
        ]

    def _count(self, key: TallyKey) -> Count:
        if key not in self._counts:
            self._counts[key] = Count(*self._counts_as_read.get(key, ()))
        return self._counts[key]

    def save(self) -> None:
        update(
            "billing_wallet",
            [
                {"credits": funds.credits, "reserved": funds.reserved, "id": wallet_id}
                for wallet_id, funds in self.funds.items()
                if (funds.credits, funds.reserved) != self._funds_as_read[wallet_id]
            ],
        )
        insert(
            "billing_tally",
            [
                dict(zip(("wallet_id", "period", "holder", *COUNTED), key + values, strict=True))
                for key, count in self._counts.items()
                if (values := _counted(count)) != self._counts_as_read.get(key)
            ],
            "ON CONFLICT (wallet_id, period, holder) DO UPDATE SET "
            + ", ".join(f"{name} = excluded.{name}" for name in COUNTED),
        )
