"""The PostgreSQL server: its address, connections and transactions, and its failures as wordkin's errors."""

import contextlib
import os
import re
import time
import weakref
from collections.abc import Iterator
from pathlib import Path

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from wordkin import forks
from wordkin.collections.postgres import schema
from wordkin.collections.postgres.schema import Sql
from wordkin.errors import StoreBusyError, StoreError, StoreFullError, StoreTimeoutError, StoreUnreachableError
from wordkin.repeating import Repeating

WAIT_SECONDS = 30
PULSE_SECONDS = 1.0
"""How often an open store shows that it is in use. Behind a pooler, its connections would not show that."""

_PULSES_AWAITED = 3
_KEPT_CONNECTIONS = 8
# The URL may override these. Without them, a machine that has vanished is waited for some hours.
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
    SET LOCAL lock_timeout = '{WAIT_SECONDS}s';
    SET LOCAL idle_in_transaction_session_timeout = '5min';
    SET LOCAL enable_seqscan = off;
    SET LOCAL jit = off;
    SET LOCAL search_path = wordkin;
"""

# libpq gives no code for a failed connection, only the server's words.
_NO_DATABASE = re.compile(r'database ".*" does not exist')
_NO_ENTRY = re.compile(
    r"role .* does not exist|authentication failed|no password supplied|pg_hba|permission denied for"
)


class Database:
    """Connections are made as they are needed, not by a pool that retries: that would make requests wait for a
    database that is down, and go on waiting for a while once it is back.

    No setting, lock or prepared statement outlasts a transaction, so a pooler may hand the connection to others.
    """

    def __init__(self, address: str) -> None:
        given = _parsed(address)
        self._options = _DEFAULTS | given | {"client_encoding": "utf8"}
        where = ":".join(str(given[part]) for part in ("host", "port") if part in given)
        self.place = f"the PostgreSQL database {given.get('dbname', '')} at {where or 'its default address'}"
        self._idle: list[psycopg.Connection] = []
        # A transaction that ends after `close` leaves its connection here.
        weakref.finalize(self, _close_all, self._idle).atexit = False
        self._pulse = Repeating(self._beat, lambda: PULSE_SECONDS)
        self.id = ""
        """Random for each store. It is known from the first transaction on."""
        forks.reset_in_child(self)

    def transaction(self, *, write: bool) -> contextlib.AbstractContextManager[Sql]:
        """A reader sees one moment. A writer sees the latest, and locks its collection."""
        self._pulse.start()
        return self._transaction(write)

    @contextlib.contextmanager
    def _transaction(self, write: bool) -> Iterator[Sql]:
        with forks.held_off(), _explained(self.place):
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

    def require_unshared(self) -> None:
        """Refuse if another wordkin has the store open, which takes a few seconds to rule out."""
        self._pulse.stop()
        first, end = self._pulses(), time.monotonic() + _PULSES_AWAITED * PULSE_SECONDS
        while time.monotonic() < end:
            time.sleep(PULSE_SECONDS / 10)
            if self._pulses() != first:
                raise StoreError(f"Another wordkin is using {self.place}. Stop every replica first.")

    def close(self) -> None:
        self._pulse.stop()
        _close_all(self._idle)

    def after_fork(self) -> None:
        """Close the child's copies of the connections, cut off first so that their goodbye never reaches the server."""
        with Path(os.devnull).open("wb") as nowhere:
            for connection in self._idle:
                os.dup2(nowhere.fileno(), connection.fileno(), inheritable=False)
        _close_all(self._idle)

    def _beat(self) -> None:
        with self._transaction(write=True) as sql:
            sql.rows("SELECT nextval('pulse')")

    def _pulses(self) -> object:
        with self._transaction(write=False) as sql:
            return sql.rows("SELECT last_value, is_called FROM pulse")

    def _begun(self, isolation: str) -> psycopg.Connection:
        with contextlib.suppress(IndexError):
            kept = self._idle.pop()
            try:
                return self._begin(kept, isolation)
            except psycopg.Error:
                # The database has restarted, so the other kept connections are dead too.
                _close_all(self._idle)
        return self._begin(self._connect(), isolation, check=True)

    def _connect(self) -> psycopg.Connection:
        return psycopg.connect(autocommit=True, prepare_threshold=None, **self._options)  # type: ignore[arg-type]

    def _begin(self, connection: psycopg.Connection, isolation: str, check: bool = False) -> psycopg.Connection:
        sql = Sql(connection)
        try:
            if check:
                self.id = schema.upgrade(sql, self.place)
            sql.run(f"BEGIN ISOLATION LEVEL {isolation}; {_SETTINGS}")
        except BaseException:
            connection.close()
            raise
        return connection


def _close_all(connections: list[psycopg.Connection]) -> None:
    # Another thread may take the last one.
    with contextlib.suppress(IndexError):
        while True:
            connections.pop().close()


def _parsed(address: str) -> dict[str, str]:
    """Parse an address into libpq's settings, without ever quoting its password in an error."""
    try:
        given = {name: str(value) for name, value in conninfo_to_dict(address).items()}
    except (psycopg.Error, UnicodeError):
        given = None
    if given is None or _has_slipped(given, "://" in address):
        raise StoreError(
            "The store's address is neither of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE nor "
            "host=HOST dbname=DATABASE. In a URL, percent-encode any of @ / ? % in the password; or set PGPASSWORD."
        )
    return given


def _has_slipped(given: dict[str, str], url: bool) -> bool:
    shown = " ".join(value for name, value in given.items() if "password" not in name)
    stray_at = url and "@" in given.get("host", "") + given.get("dbname", "")
    stray_slash = re.search(r"[^\d,]", given.get("port", ""))
    return bool(stray_at or stray_slash or re.search(r"(?i)(password|pwd)\s*=|://", shown))


@contextlib.contextmanager
def _explained(place: str) -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        cause = error.diag.message_primary or str(error).partition("\n")[0].rpartition("failed: ")[2].rstrip(".")
        if explanation := _explanation(error, place, cause.removeprefix("FATAL:").strip()):
            raise explanation from error
        raise


def _explanation(error: psycopg.Error, place: str, cause: str) -> StoreError | None:
    match error:
        case errors.DiskFull():
            return StoreFullError(f"The disk of {place} is full. Nothing was changed. Make room and try again.")
        case errors.LockNotAvailable() | errors.DeadlockDetected():
            return StoreBusyError(f"Another process has held the collection for {WAIT_SECONDS} s. Try again.")
        case errors.UndefinedTable():
            return StoreBusyError("The collection was dropped or rebuilt during the request. Try again.")
        case errors.QueryCanceled() | errors.TransactionTimeout():
            return StoreTimeoutError(
                f"A statement took too long for {place} ({cause}). Nothing was changed. "
                "Send less at a time, or raise the database's statement_timeout."
            )
        case errors.InsufficientPrivilege() | errors.ReadOnlySqlTransaction():
            return StoreError(f"Cannot use {place}: {cause}. Connect to the primary, as a user who may create there.")
        case psycopg.OperationalError() if _NO_DATABASE.search(cause):
            return StoreError(f"Cannot use {place}: {cause}. Check its name, or create it with CREATE DATABASE.")
        case psycopg.OperationalError() if _NO_ENTRY.search(cause):
            return StoreError(f"Cannot log in to {place}: {cause}. Check the user and the password.")
        case psycopg.OperationalError() | errors.IdleInTransactionSessionTimeout():
            return StoreUnreachableError(f"Cannot reach {place}: {cause}. Any request may be repeated once it is back.")
    return None
