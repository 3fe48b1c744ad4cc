"""The steps from each released format of run.sqlite to the next."""

import sqlite3

# The statements under a version turn a record of that format into one of the next.
_STEPS = {
    # Format 1 counted digits on the norm of the error, which format 2 keeps in columns of its own.
    1: (
        "ALTER TABLE problems ADD COLUMN rcond REAL",
        "ALTER TABLE cases ADD COLUMN forward_error REAL",
        "ALTER TABLE cases ADD COLUMN fitted_error REAL",
        "ALTER TABLE cases ADD COLUMN digits_measure INTEGER",
        "ALTER TABLE cases ADD COLUMN running_seconds REAL",
        "UPDATE cases SET digits_measure = 1 WHERE digits NOT NULL",
        "UPDATE cases SET forward_error = error_of(digits) WHERE digits > 0 AND digits_basis = 'coefficients'",
        "UPDATE cases SET fitted_error = error_of(digits) WHERE digits > 0 AND digits_basis = 'fitted'",
    ),
}


def migrate(connection: sqlite3.Connection, version: int) -> None:
    """Bring a record from this format to the latest, in one transaction."""
    connection.create_function("error_of", 1, lambda digits: 10.0**-digits)
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        while version in _STEPS:
            for statement in _STEPS[version]:
                connection.execute(statement)
            version += 1
        connection.execute(f"PRAGMA user_version = {version}")
