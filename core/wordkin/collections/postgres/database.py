"""The server: connections, transactions, and PostgreSQL's failures in plain words."""

import contextlib
from collections.abc import Iterator

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from wordkin.collections.postgres import schema
from wordkin.collections.postgres.statements import Sql
from wordkin.errors import StoreBusyError, StoreError, StoreFullError, StoreUnreachableError

_KEPT_CONNECTIONS = 8
_WAIT_SECONDS = 30
# Unless the URL says otherwise. Without them, a machine that has vanished is waited for some hours.
_DEFAULTS = {
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "fallback_application_name": "wordkin",
}
# Set for each transaction, so that a pooler may share connections. New tables have no statistics to plan by.
_SETTINGS = f"""
    SET LOCAL lock_timeout = '{_WAIT_SECONDS}s';
    SET LOCAL idle_in_transaction_session_timeout = '5min';
    SET LOCAL enable_seqscan = off;
    SET LOCAL jit = off;
"""


class Database:
    """Connections are made as they are needed, not by a pool that retries: that would make requests wait for a
    database that is down, and go on waiting for a while once it is back."""

    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(url)
        except (psycopg.Error, UnicodeError):
            # Its message would quote the URL, password and all.
            raise StoreError(
                "The store's URL is not of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE. "
                "Percent-encode any of @ / ? % in the password, or set PGPASSWORD."
            ) from None
        if (
            "@" in f"{given.get('host')}{given.get('dbname')}"
            or not str(given.get("port", 0)).replace(",", "").isdecimal()
        ):
            raise StoreError(
                "The store's URL has a stray @ or /. Percent-encode them in the password, or set PGPASSWORD."
            )
        self._options = _DEFAULTS | given | {"client_encoding": "utf8"}
        address = ":".join(str(given[part]) for part in ("host", "port") if part in given)
        self.place = f"the PostgreSQL database {given.get('dbname', '')} at {address or 'its default address'}"
        self._idle: list[psycopg.Connection] = []
        self._search_path: str | None = None

    @contextlib.contextmanager
    def transaction(self, *, write: bool) -> Iterator[Sql]:
        """A reader sees one moment. A writer sees the latest, and locks its collection."""
        with _explained(self.place):
            connection = self._begun("READ COMMITTED" if write else "REPEATABLE READ READ ONLY")
            try:
                yield Sql(connection)
                connection.commit()
            finally:
                with contextlib.suppress(psycopg.Error):
                    connection.rollback()
                if connection.closed or len(self._idle) >= _KEPT_CONNECTIONS:
                    connection.close()
                else:
                    self._idle.append(connection)

    def close(self) -> None:
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def _begun(self, isolation: str) -> psycopg.Connection:
        with contextlib.suppress(IndexError):
            kept = self._idle.pop()
            try:
                return self._begin(kept, isolation)
            except psycopg.Error:
                # The database has restarted, so the other kept connections are dead too.
                self.close()
        fresh = psycopg.connect(autocommit=True, prepare_threshold=None, **self._options)  # type: ignore[arg-type]
        return self._begin(fresh, isolation, check=True)

    def _begin(self, connection: psycopg.Connection, isolation: str, check: bool = False) -> psycopg.Connection:
        sql = Sql(connection)
        try:
            if check:
                self._search_path = schema.upgrade(sql, self.place)
            sql.run(f"BEGIN ISOLATION LEVEL {isolation}; {_SETTINGS} SET LOCAL search_path = {self._search_path}")
        except BaseException:
            connection.close()
            raise
        return connection


@contextlib.contextmanager
def _explained(place: str) -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        cause = error.diag.message_primary or str(error).partition("\n")[0].rpartition("failed: ")[2].rstrip(".")
        match error:
            case errors.DiskFull():
                raise StoreFullError(
                    f"The disk of {place} is full. Nothing was changed. Make room and try again."
                ) from error
            case errors.LockNotAvailable() | errors.DeadlockDetected():
                raise StoreBusyError(
                    f"Another process has held the collection for {_WAIT_SECONDS} s. Try again."
                ) from error
            case errors.UndefinedTable():
                raise StoreBusyError("The collection was dropped or rebuilt during the request. Try again.") from error
            case errors.InsufficientPrivilege() | errors.ReadOnlySqlTransaction():
                raise StoreError(
                    f"Cannot use {place}: {cause}. Connect to the primary, as a user who may create there."
                ) from error
            case psycopg.OperationalError() | errors.IdleInTransactionSessionTimeout():
                raise StoreUnreachableError(
                    f"Cannot reach {place}: {cause}. Any request may be repeated once it is back."
                ) from error
        raise
