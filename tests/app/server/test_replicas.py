"""Two servers on one PostgreSQL."""

NOTES = "/v1/collections/notes"


def first_hit(client, query):
    found = client.post(f"{NOTES}/search", json={"query": query, "mode": "centroid", "k": 1}).json()
    return found["mode"], found["results"][0]["id"]


def test_each_finds_at_once_what_the_other_wrote_even_with_another_training(connect, postgres, retrained, documents):
    url = postgres.new_database()
    with connect(store=url) as old, connect([retrained.stored.folder], store=url) as new:
        old.put(NOTES)
        old.post(f"{NOTES}/documents", json={"documents": documents})
        for writer, reader, word in [(old, new, "queen"), (new, old, "farm"), (old, new, "king")]:
            writer.post(f"{NOTES}/documents", json={"documents": [{"id": word, "text": word}]})
            assert first_hit(reader, word) == ("centroid", word)


def test_while_the_database_is_down_words_are_answered_and_afterwards_everything(
    connect, postgres, running, model_folder
):
    url = postgres.new_database()
    with connect(store=url) as client:
        client.put(NOTES)
        client.post(f"{NOTES}/documents", json={"documents": [{"id": "a", "text": "sea"}]})
        postgres.stop()
        try:
            refused = [client.get(NOTES), client.post(f"{NOTES}/documents", json={"documents": [{"text": "lake"}]})]
            assert [(one.status_code, one.json()["error"]["code"]) for one in refused] == [
                (503, "store_unavailable")
            ] * 2
            assert url.rpartition("host=")[2] not in refused[0].text
            assert [client.get(path).status_code for path in ("/v1/neighbors?word=sea", "/ready")] == [200, 200]
            assert "wordkin_store_up 0" in client.get("/metrics").text
            with running("serve", model_folder, "--store", url) as late:
                assert late.get(NOTES).status_code == 503
                postgres.start()
                assert first_hit(late, "lake") == first_hit(client, "lake") == ("centroid", "a")
        except BaseException:
            postgres.start()
            raise
