from concurrent.futures import ThreadPoolExecutor

import pytest

import wordkin
from wordkin import StoreError


def test_replicas_that_start_together_make_one_schema_and_one_collection(place, model):
    def start(number):
        with wordkin.open_store(place) as store:
            store.create("notes", model).upsert([{"id": number, "text": "sea"}])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(start, range(8)))
    with wordkin.open_store(place) as store:
        assert [(info.name, info.documents, info.status) for info in store.collections({"tiny": model})] == [
            ("notes", 8, "ready")
        ]


def test_a_plain_user_is_told_what_to_ask_for_and_then_needs_no_more(postgres, place, model, found):
    name = place.partition("@/")[2].partition("?")[0]
    postgres.execute(place, f"CREATE USER user_{name}")
    with pytest.raises(StoreError, match="superuser run CREATE EXTENSION vector"):
        wordkin.open_store(theirs := postgres.url(name, f"user_{name}"))
    postgres.execute(
        place, "CREATE SCHEMA extras; CREATE EXTENSION vector SCHEMA extras; GRANT USAGE ON SCHEMA extras TO PUBLIC"
    )
    postgres.execute(place, f"CREATE SCHEMA wordkin AUTHORIZATION user_{name}")
    with wordkin.open_store(theirs) as store:
        (notes := store.create("notes", model)).upsert([{"id": "a", "text": "sea"}])
        assert found(notes, "lake", mode="centroid") == ["a"]


def test_a_later_format_is_refused(postgres, place, store):
    postgres.execute(place, "UPDATE wordkin.format SET version = 99")
    with pytest.raises(StoreError, match=r"format 99.*Upgrade"):
        wordkin.open_store(place)


def test_dropping_leaves_no_table_behind(postgres, place, store, filled):
    store.drop("notes")
    tables = postgres.execute(place, "SELECT tablename FROM pg_tables WHERE schemaname = 'wordkin' ORDER BY 1")
    assert tables == [("collections",), ("derived",), ("format",)]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:s3cret@/db?host={}",
        "postgresql://me:s3cret%zz@/db?host={}",
        "postgresql://me:x@s3cret@/db",
        "postgresql://me:s3cret/x@/db",
        "postgresql+psycopg://me:s3cret@/db",
    ],
)
def test_no_message_holds_the_password(tmp_path, cli, url):
    for command in (("copy", url.format(tmp_path), tmp_path / "a.db"), ("backup", url, "--out", tmp_path / "a.db")):
        done = cli(*command)
        assert (done.status, "s3cret" in done.out + done.err) == (1, False)
