import pytest

import wordkin
from wordkin import StoreError
from wordkin.collections.location import place_beside


def test_the_default_place_is_beside_a_model_whatever_their_order_and_never_one_of_two(tmp_path):
    models = [tmp_path / "a", tmp_path / "b"]
    assert place_beside(models) == tmp_path / "a.collections.db"
    (tmp_path / "a.collections.db").touch()
    assert place_beside(models[::-1]) == tmp_path / "a.collections.db"
    (tmp_path / "b.collections.db").touch()
    with pytest.raises(StoreError, match=r"a\.collections\.db, .*b\.collections\.db\. Name one with --store"):
        place_beside(models)


def assert_refused_in_silence(cli, address, folder):
    (folder / "a.db").touch()
    for command in (
        ("copy", address, "b.db"),
        ("backup", address, "--out", "b.db"),
        ("backup", "a.db", "--out", address),
        ("restore", "a.db", "--store", address),
    ):
        done = cli(*command)
        assert (done.status, "s3cret" in done.out + done.err) == (1, False)
    assert [file.name for file in folder.iterdir()] == ["a.db"]


@pytest.mark.parametrize("address", ["postgresql://me:s3cret@/db?host={}", "host={} password=s3cret"])
def test_no_password_is_printed_when_nothing_answers(tmp_path, cli, monkeypatch, address):
    monkeypatch.chdir(tmp_path)
    assert_refused_in_silence(cli, address.format(tmp_path), tmp_path)


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://me:s3cret%zz@/db?host={}",
        "postgresql://me:x@s3cret@/db",
        "postgresql://me:s3cret/x@/db",
        "postgresql:///db&password=s3cret?host={}",
        "postgresql+psycopg://me:s3cret@/db",
        "jdbc:postgresql:///db?password=s3cret",
        " postgresql://me:s3cret@/db",
        '"postgresql://me:s3cret@/db"',
        "POSTGRESQL://me:s3cret@/db",
        "me:s3cret@db/wordkin",
        "host={} password=my s3cret",
        "host={};password=s3cret",
        "'host={} password=s3cret'",
        "Server=db;Password=s3cret",
    ],
)
def test_a_faulty_address_is_not_tried_and_its_password_is_not_printed_or_made_a_file(
    tmp_path, cli, monkeypatch, address
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("psycopg.connect", lambda **options: pytest.fail(f"It connected with {options}."))
    assert_refused_in_silence(cli, address.format(tmp_path), tmp_path)


@pytest.mark.parametrize("name", ["store.db", "year=2020/store.db", "./user=me.db", "at 10:30 #1?.db", "ü%20.db"])
def test_any_other_name_is_a_file(tmp_path, monkeypatch, model, name):
    monkeypatch.chdir(tmp_path)
    with wordkin.open_store(name) as store:
        store.create("notes", model)
    assert (tmp_path / name).stat().st_size
