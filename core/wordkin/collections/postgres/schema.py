"""The tables, all in the schema `wordkin`, and their version. Users keep stores for years: a change needs a new step.

Users' strings are bytes of UTF-8, because a text column takes no NUL and sorts by the database's locale.
"""

from psycopg import errors

from wordkin.collections.postgres.statements import Sql
from wordkin.errors import StoreError

INDEXED_BYTES = 512
"""The indexed prefix of an id or a metadata string. An index entry holds only a few thousand bytes."""

_LOCK = int.from_bytes(b"wordkin")
_OLDEST_PGVECTOR = [0, 8]
_STEPS = [
    """
    CREATE TABLE wordkin.format (version integer NOT NULL);
    INSERT INTO wordkin.format VALUES (0);
    CREATE TABLE wordkin.collections (
        key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        name text NOT NULL UNIQUE,
        model text NOT NULL,
        documents bigint NOT NULL DEFAULT 0,
        change bigint NOT NULL DEFAULT 0
    );
    CREATE TABLE wordkin.derived (
        key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        collection bigint NOT NULL,
        kind text NOT NULL,
        recipe text NOT NULL,
        through bigint NOT NULL DEFAULT 0,
        documents bigint NOT NULL DEFAULT 0,
        terms bigint NOT NULL DEFAULT 0,
        moments bytea,
        frame bytea,
        framed_through bigint NOT NULL DEFAULT 0,
        framed_documents bigint NOT NULL DEFAULT 0,
        UNIQUE (collection, recipe)
    );
    ALTER TABLE wordkin.derived ALTER moments SET STORAGE EXTERNAL, ALTER frame SET STORAGE EXTERNAL;
    """
]
VERSION = len(_STEPS)

_TABLES = {
    "collection": f"""
        CREATE TABLE documents_# (
            number bigint PRIMARY KEY,
            id bytea NOT NULL,
            characters integer NOT NULL,
            metadata bytea NOT NULL,
            text bytea NOT NULL
        );
        CREATE INDEX ON documents_# (substr(id, 1, {INDEXED_BYTES}));
        CREATE TABLE fields_# (number bigint NOT NULL, key bigint NOT NULL, amount numeric, word bytea);
        CREATE INDEX ON fields_# (key, amount, substr(word, 1, {INDEXED_BYTES}));
        CREATE INDEX ON fields_# (number);
    """,
    "terms": """
        CREATE TABLE terms_# (number bigint PRIMARY KEY, length integer NOT NULL, terms bytea NOT NULL);
        CREATE TABLE postings_# (
            term bigint NOT NULL, block bigint NOT NULL, documents integer NOT NULL, entries bytea NOT NULL
        );
        CREATE INDEX ON postings_# (term, block);
    """,
    "vectors": "CREATE TABLE vectors_# (number bigint PRIMARY KEY, direction halfvec, vector bytea NOT NULL)",
}
"""Each collection and each set of derived data has its own tables, with its key in place of the #."""
_NAMES = {"collection": "documents_#, fields_#", "terms": "terms_#, postings_#", "vectors": "vectors_#"}


def create_tables(sql: Sql, owner: str, key: int) -> None:
    sql.run(_TABLES[owner].replace("#", str(key)))


def drop_tables(sql: Sql, owner: str, key: int) -> None:
    sql.run(f"DROP TABLE {_NAMES[owner].replace('#', str(key))}")


def upgrade(sql: Sql, place: str) -> str:
    """Create or upgrade the schema, one replica at a time. Gives the search path, which includes pgvector's."""
    if _version(sql, place) < VERSION:
        sql.run(f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({_LOCK})")
        steps = _STEPS[_version(sql, place) :]
        _require_pgvector(sql, place)
        # Asked first, since IF NOT EXISTS needs the right to create one even where there is one.
        if not sql.rows("SELECT FROM pg_namespace WHERE nspname = 'wordkin'"):
            sql.run("CREATE SCHEMA wordkin")
        sql.run(f"{''.join(steps)} UPDATE wordkin.format SET version = {VERSION}; COMMIT")
    [home] = sql.one("SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'")
    for name in ("wordkin", home):
        if not sql.one("SELECT has_schema_privilege(%s::text::regnamespace, 'USAGE')", name)[0]:
            [user] = sql.one("SELECT quote_ident(current_user)")
            raise StoreError(f"The user may not use a schema in {place}. Run: GRANT USAGE ON SCHEMA {name} TO {user}")
    return f"wordkin, {home}"


def _version(sql: Sql, place: str) -> int:
    # Read from the catalogue's tables, whose caches may not yet know what another replica has just made.
    query = "SELECT relname FROM pg_class JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'wordkin'"
    if not (tables := sql.rows(query + " AND relname IN ('format', 'collections', 'derived')")):
        return 0
    if len(tables) < 3:
        raise StoreError(f"The schema wordkin in {place} is another program's. Use another database.")
    [version] = sql.one("SELECT version FROM wordkin.format")
    if version > VERSION:
        raise StoreError(
            f"The store in {place} is in format {version}, and this wordkin reads up to {VERSION}. Upgrade wordkin."
        )
    return int(version)


def _require_pgvector(sql: Sql, place: str) -> None:
    found = sql.rows("SELECT installed_version, default_version FROM pg_available_extensions WHERE name = 'vector'")
    installed, offered = found[0] if found else (None, "0")
    if list(map(int, (installed or offered).split(".")[:2])) < _OLDEST_PGVECTOR:
        raise StoreError(f"Install pgvector 0.8 or later for {place}, or run ALTER EXTENSION vector UPDATE there.")
    if not installed:
        try:
            sql.run("CREATE EXTENSION vector")
        except errors.InsufficientPrivilege as error:
            raise StoreError(f"Have a superuser run CREATE EXTENSION vector in {place}, once.") from error
