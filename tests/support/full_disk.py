"""A database that refuses statements, as it does on a full disk."""

from django.db import OperationalError, connection


def full_disk(refused=("INSERT", "UPDATE", "DELETE")):
    def full(execute, sql, *details):
        if sql.startswith(refused):
            raise OperationalError("database or disk is full")
        return execute(sql, *details)

    return connection.execute_wrapper(full)
