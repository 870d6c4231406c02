"""Keeping the checkpoints within their room. The latest snapshot does not count, and is never dropped."""

from tollbridge.workspace.checkpoints.database import Database
from tollbridge.workspace.checkpoints.snapshot import ROW_BYTES

_CURRENT = "SELECT content FROM entries WHERE content NOT NULL"
_NEEDED = """
    SELECT content_before AS content, step FROM changes WHERE content_before NOT NULL
    UNION ALL SELECT content_after, step FROM changes WHERE content_after NOT NULL
"""
# What each step frees, if steps go oldest first: the contents that no later one needs.
_FREED = f"""
    SELECT step, sum(size) FROM (
        SELECT max(step) AS step, size FROM ({_NEEDED}) JOIN contents ON digest = content
        WHERE content NOT IN ({_CURRENT}) GROUP BY content
        UNION ALL SELECT step, {ROW_BYTES} FROM changes
    ) GROUP BY step ORDER BY step
"""


def make_room(database: Database, room: int, spared_message: str) -> int:
    """Drop the oldest checkpoints if need be, and return how many."""
    sql = database.sql
    # Measuring reads every row, so it waits until a cautious running total says that it is time.
    kept, fresh = sql.execute("SELECT kept, fresh FROM usage").fetchone()
    if kept + fresh <= room or fresh <= room // 20:
        return 0
    sizes = dict(sql.execute(_FREED).fetchall())
    query = "SELECT id FROM steps WHERE message = ? OR state IN ('running', 'rewinding')"
    spared = {step for (step,) in sql.execute(query, [spared_message])}
    total, dropped = sum(sizes.values()), []
    goal = room * 3 // 4 if total > room else total
    for step, size in sizes.items():
        if total > goal and step not in spared:
            total -= size
            dropped.append([step])
    sql.executemany("DELETE FROM changes WHERE step = ?", dropped)
    sql.executemany("DELETE FROM steps WHERE id = ? AND state = 'rewound'", dropped)
    sql.executemany("UPDATE steps SET state = 'dropped' WHERE id = ?", dropped)
    sweep(database)
    sql.execute("UPDATE usage SET kept = ?, fresh = 0", [total])
    return len(dropped)


def sweep(database: Database) -> None:
    """Delete the contents that nothing needs."""
    needed = f"{_CURRENT} UNION SELECT content FROM ({_NEEDED})"
    database.sql.execute(f"DELETE FROM contents WHERE digest NOT IN ({needed})")
