"""How a project is written to: one writer at a time, and many rows in one statement."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.utils import timezone

from migrations_app.models import Project


class Conflict(Exception):
    """Someone else got there first, and nothing was changed. The message is written for the user."""


@contextmanager
def editing(project: Project) -> Iterator[None]:
    """A transaction that holds the project's lock. Read what you will change after entering it."""
    with transaction.atomic():
        Project.objects.filter(pk=project.pk).update(updated_at=timezone.now())
        project.refresh_from_db()
        yield


def storable(text: str | None) -> str:
    """PostgreSQL cannot hold a NUL, which an escape in a string literal can make."""
    return (text or "").replace("\0", "\N{REPLACEMENT CHARACTER}")


# bulk_create and bulk_update split 6,000 rows over hundreds of statements on SQLite, and spend seconds compiling them.


def insert_rows(rows: Sequence[models.Model]) -> None:
    if rows:
        fields = [field for field in rows[0]._meta.concrete_fields if not isinstance(field, models.AutoField)]
        columns = ", ".join(f'"{field.column}"' for field in fields)
        marks = ", ".join(["%s"] * len(fields))
        _execute(f'INSERT INTO "{rows[0]._meta.db_table}" ({columns}) VALUES ({marks})', rows, fields)


def update_rows(rows: Sequence[models.Model], names: Sequence[str]) -> None:
    if rows:
        meta = rows[0]._meta
        fields = [field for field in meta.concrete_fields if field.name in names]
        columns = ", ".join(f'"{field.column}" = %s' for field in fields)
        _execute(f'UPDATE "{meta.db_table}" SET {columns} WHERE "{meta.pk.column}" = %s', rows, [*fields, meta.pk])


def _execute(sql: str, rows: Sequence[models.Model], fields: Sequence[Any]) -> None:
    connection = connections[DEFAULT_DB_ALIAS]
    columns = []
    for field in fields:
        values = [getattr(row, field.attname) for row in rows]
        plain = isinstance(field, models.CharField | models.TextField | models.IntegerField | models.FloatField)
        columns.append(values if plain else [field.get_db_prep_save(value, connection) for value in values])
    with connection.cursor() as cursor:
        cursor.executemany(sql, list(zip(*columns, strict=True)))
