import wordkin


def test_a_backup_is_restored_beside_a_model_unless_the_environment_names_another_store(
    cli, model, tmp_path, monkeypatch
):
    with wordkin.open_store(tmp_path / "monday.db") as store:
        store.create("notes", model).upsert(["sea", "lake"])
    (folder := tmp_path / "words").mkdir()
    assert "Collections: 1. Documents: 2." in cli("restore", tmp_path / "monday.db", "--store", folder).out
    assert (
        "words.collections.db.replaced-" in cli("restore", tmp_path / "monday.db", "--store", folder, "--replace").out
    )
    monkeypatch.setenv("WORDKIN_STORE", str(tmp_path / "monday.db"))
    assert "WORDKIN_STORE names another store" in cli("backup", folder, "--out", tmp_path / "new.db").err
