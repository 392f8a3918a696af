import wordkin
from wordkin.encoders.files import ENCODER
from wordkin_app.server.background import Reembedding


def test_a_collection_that_cannot_be_re_embedded_holds_up_no_other(model, retrained, tmp_path, monkeypatch, caplog):
    encoder = retrained.require(ENCODER)

    def embed(texts, embed=encoder.embed):
        if "poison" in texts:
            raise MemoryError
        return embed(texts)

    with wordkin.open_store(tmp_path / "store.db") as store:
        for name, text in (("a", "poison"), ("b", "sea")):
            store.create(name, model).upsert([text])
        monkeypatch.setattr(encoder, "embed", embed)
        task = Reembedding(store, lambda: {"tiny": retrained})
        while task():
            pass
        assert [info.status for info in store.collections({"tiny": retrained})] == ["embedding", "ready"]
    assert [record.getMessage() for record in caplog.records] == ["Re-embedding 'a' failed. "]
