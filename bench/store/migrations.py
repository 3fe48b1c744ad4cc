"""The steps from each released format of run.sqlite to the next."""

import sqlite3

# The statements under a version turn a record of that format into one of the next.
_STEPS = {
    # Format 1 counted digits on the norm of the error, which format 2 keeps in columns of its own.
    1: (
        "ALTER TABLE problems ADD COLUMN rcond REAL",
        "ALTER TABLE plan ADD COLUMN reason TEXT",
        "ALTER TABLE cases ADD COLUMN forward_error REAL",
        "ALTER TABLE cases ADD COLUMN fitted_error REAL",
        "ALTER TABLE cases ADD COLUMN digits_measure INTEGER",
        "ALTER TABLE cases ADD COLUMN running_seconds REAL",
        "ALTER TABLE cases ADD COLUMN call TEXT",
        "UPDATE cases SET digits_measure = 1 WHERE digits NOT NULL",
        "UPDATE cases SET forward_error = error_of(digits) WHERE digits > 0 AND digits_basis = 'coefficients'",
        "UPDATE cases SET fitted_error = error_of(digits) WHERE digits > 0 AND digits_basis = 'fitted'",
    ),
}
# The columns that the next format no longer has, as (table, definition).
_DROPPED = {1: [("cases", "sources JSON_TEXT")]}


def migrate(connection: sqlite3.Connection) -> None:
    """Bring a record to the latest format, within the caller's transaction."""
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    while version in _STEPS:
        connection.create_function("error_of", 1, lambda digits: 10.0**-digits)
        for statement in _STEPS[version]:
            connection.execute(statement)
        for table, definition in _DROPPED.get(version, ()):
            _drop_column(connection, table, definition)
        version += 1
        connection.execute(f"PRAGMA user_version = {version}")


def _drop_column(connection: sqlite3.Connection, table: str, definition: str) -> None:
    """Copy the table without it. DROP COLUMN needs SQLite 3.35, which RHEL 9 lacks."""
    (creation,) = connection.execute("SELECT sql FROM sqlite_master WHERE name = ?", (table,)).fetchone()
    connection.execute(f"CREATE TEMP TABLE migrated AS SELECT * FROM {table}")
    connection.execute(f"DROP TABLE {table}")
    connection.execute(creation.replace(f", {definition}", ""))
    columns = ", ".join(
        f'"{name}"' for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))
    )
    connection.execute(f"INSERT INTO {table} SELECT {columns} FROM migrated")
    connection.execute("DROP TABLE migrated")
