"""The common uses of the database hooks."""

from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any

import pandas
import sqlalchemy
from prefect_sqlalchemy import SqlAlchemyConnector

from advisor.runtime.connections import block_name
from advisor.runtime.standins.hook_base import BaseHook


class DatabaseHook(BaseHook):
    """The driver's own connections, from a SqlAlchemyConnector block."""

    def __init__(self, conn_id: str, database: str | None = None) -> None:
        self.block, self.other_database = block_name(conn_id), database

    def get_sqlalchemy_engine(self, engine_kwargs: dict[str, Any] | None = None) -> Any:
        connector: Any = SqlAlchemyConnector.load(self.block)
        url = connector.get_engine().url.set(database=self.other_database)
        return sqlalchemy.create_engine(url, **engine_kwargs or {})

    def get_conn(self) -> Any:
        engine = self.get_sqlalchemy_engine()
        positional, named = engine.dialect.create_connect_args(engine.url)
        return engine.dialect.connect(*positional, **named)

    def get_cursor(self) -> Any:
        return self.get_conn().cursor()

    def run(
        self,
        sql: str | Iterable[str],
        autocommit: bool = False,
        parameters: Any = None,
        handler: Callable[[Any], Any] | None = None,
    ) -> Any:
        results = []
        engine = self.get_sqlalchemy_engine({"isolation_level": "AUTOCOMMIT"} if autocommit else None)
        with closing(engine.raw_connection()) as connection, closing(connection.cursor()) as cursor:
            for statement in [sql] if isinstance(sql, str) else sql:
                cursor.execute(statement, *[parameters] * bool(parameters))
                results.append(handler and handler(cursor))
            connection.commit()
        engine.dispose()
        return results[-1] if isinstance(sql, str) or not handler else results

    def get_records(self, sql: str | Iterable[str], parameters: Any = None) -> Any:
        return self.run(sql, False, parameters, lambda cursor: cursor.description and cursor.fetchall())

    def get_first(self, sql: str | Iterable[str], parameters: Any = None) -> Any:
        return self.run(sql, False, parameters, lambda cursor: cursor.description and cursor.fetchone())

    def get_pandas_df(self, sql: str, parameters: Any = None) -> Any:
        with closing(self.get_conn()) as connection:
            return pandas.read_sql(sql, connection, params=parameters)

    def get_df(self, sql: str, parameters: Any = None) -> Any:
        return self.get_pandas_df(sql, parameters)


class PostgresHook(DatabaseHook):
    def __init__(
        self, postgres_conn_id: str = "postgres_default", *, database: str | None = None, schema: str | None = None
    ) -> None:
        super().__init__(postgres_conn_id, database or schema)


class MySqlHook(DatabaseHook):
    def __init__(self, mysql_conn_id: str = "mysql_default", *, schema: str | None = None) -> None:
        super().__init__(mysql_conn_id, schema)


class MsSqlHook(DatabaseHook):
    def __init__(self, mssql_conn_id: str = "mssql_default", *, schema: str | None = None) -> None:
        super().__init__(mssql_conn_id, schema)


class SnowflakeHook(DatabaseHook):
    def __init__(self, snowflake_conn_id: str = "snowflake_default") -> None:
        super().__init__(snowflake_conn_id)


class SqliteHook(DatabaseHook):
    def __init__(self, sqlite_conn_id: str = "sqlite_default") -> None:
        super().__init__(sqlite_conn_id)
