"""How a project is written to: one writer at a time, and many rows in one statement."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from operator import attrgetter
from typing import Any

import msgspec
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


@contextmanager
def locked(project: Project) -> Iterator[None]:
    """As `editing`, but it does not count as a change."""
    with transaction.atomic():
        project.refresh_from_db(from_queryset=Project.objects.select_for_update())
        yield


def storable(text: str | None) -> str:
    """PostgreSQL cannot hold a NUL, which an escape in a string literal can make."""
    return (text or "").replace("\0", "\N{REPLACEMENT CHARACTER}")


# bulk_create and bulk_update split 6,000 rows over hundreds of statements on SQLite, and spend seconds compiling them.


def insert_rows(rows: Sequence[models.Model]) -> None:
    if rows:
        names = [field.attname for field in rows[0]._meta.concrete_fields if not isinstance(field, models.AutoField)]
        insert_columns(type(rows[0]), _columns(rows, names))


def insert_columns(model: type[models.Model], columns: Mapping[str, list[Any]]) -> None:
    """For rows that are too many to make instances of. No default is filled in."""
    names, marks = ", ".join(f'"{name}"' for name in columns), ", ".join(["%s"] * len(columns))
    _execute(f'INSERT INTO "{model._meta.db_table}" ({names}) VALUES ({marks})', model, columns)


def update_rows(rows: Sequence[models.Model], names: Sequence[str]) -> None:
    if rows:
        meta = rows[0]._meta
        names = [field.attname for field in meta.concrete_fields if field.name in names]
        setting = ", ".join(f'"{name}" = %s' for name in names)
        sql = f'UPDATE "{meta.db_table}" SET {setting} WHERE "{meta.pk.column}" = %s'
        _execute(sql, type(rows[0]), _columns(rows, [*names, meta.pk.attname]))


def _columns(rows: Sequence[models.Model], names: Sequence[str]) -> dict[str, list[Any]]:
    return {name: list(map(attrgetter(name), rows)) for name in names}


def _execute(sql: str, model: type[models.Model], columns: Mapping[str, list[Any]]) -> None:
    prepared = [_prepared(model._meta.get_field(name), values) for name, values in columns.items()]
    if rows := list(zip(*prepared, strict=True)):
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.executemany(sql, rows)


def _prepared(field: Any, values: list[Any]) -> list[Any]:
    """Both databases take JSON and UUIDs as text, which is several times quicker than asking Django for each value."""
    field = field.target_field if field.is_relation else field
    if isinstance(field, models.CharField | models.TextField | models.IntegerField | models.FloatField):
        return values
    if isinstance(field, models.JSONField):
        return [None if value is None else msgspec.json.encode(value).decode() for value in values]
    if isinstance(field, models.UUIDField):
        return [value and value.hex for value in values]
    connection = connections[DEFAULT_DB_ALIAS]
    prepared = {value: field.get_db_prep_save(value, connection) for value in set(values)}
    return [prepared[value] for value in values]
