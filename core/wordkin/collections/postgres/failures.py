"""PostgreSQL's failures in plain words, each as the kind of error that tells a caller what to do."""

import contextlib
import re
from collections.abc import Iterator

import psycopg
from psycopg import errors

from wordkin.errors import StoreBusyError, StoreError, StoreFullError, StoreTimeoutError, StoreUnreachableError

WAIT_SECONDS = 30

# libpq gives no code for a failed connection, only the server's words.
_NO_DATABASE = re.compile(r'database ".*" does not exist')
_NO_ENTRY = re.compile(
    r"role .* does not exist|authentication failed|no password supplied|pg_hba|permission denied for"
)


@contextlib.contextmanager
def explained(place: str) -> Iterator[None]:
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
