import pytest

from wordkin import InputError

LONG = "# Water\n\n" + "The lake is deep and cold. " * 100 + "\n\n# Food\n\nRice and soup."


def test_a_text_is_stored_as_passages_that_replace_its_earlier_ones(empty):
    empty.upsert([{"id": "guide", "text": "whole"}, {"id": "other", "text": "sea"}])
    ids = empty.upsert([{"id": "guide", "text": LONG, "metadata": {"year": 1}}], split=True)
    assert ids == [f"guide#{n}" for n in range(1, len(empty))]
    expected = {"source": "guide", "year": 1, "passage_of": "guide", "heading": "Food", "passage": len(ids)}
    assert empty.get(ids[-1]).metadata == expected
    empty.upsert([{"id": "guide", "text": "<b>Short</b> now", "metadata": {"source": "g.html"}}], split="html")
    assert [(one.id, one.text) for one in empty] == [("guide#1", "Short now"), ("other", "sea")]
    assert empty.get("guide#1").metadata["source"] == "g.html"


def test_a_batch_that_would_swell_past_the_limit_is_refused(empty):
    sections = "".join(f"# Lake {n}\n\nIt is deep.\n\n" for n in range(1_100))
    with pytest.raises(InputError, match="fewer documents"):
        empty.upsert([{"text": sections, "metadata": {"note": "x" * 65_000}}], split=True)
    with pytest.raises(InputError, match="no split 'pdf'"):
        empty.upsert([LONG], split="pdf")


def test_an_id_stands_for_its_passages_too(empty):
    own = {"id": "by hand", "text": "sea", "metadata": {"passage_of": "guide"}}
    empty.upsert([{"id": "guide", "text": LONG}], split=True)
    empty.upsert([{"id": "guide", "text": "whole"}])
    assert [document.id for document in empty] == ["guide"]
    empty.upsert([own, {"id": "guide", "text": "anew"}])
    assert len(empty) == 2
    count = len(empty.upsert([{"id": "other", "text": LONG}], split=True))
    assert (empty.delete("other"), len(empty)) == (count, 2)


def test_a_passage_never_takes_the_id_of_another_document(empty):
    empty.upsert([{"id": "t#1", "text": "sea"}])
    with pytest.raises(InputError, match="'t#1'"):
        empty.upsert([{"id": "t", "text": "lake"}], split=True)
    assert empty.get("t#1").text == "sea"


def test_a_passage_keeps_its_id_when_others_come_and_go(empty):
    def stored(*sections):
        return empty.upsert(
            [{"id": "t", "text": "".join(f"# {one}\n\n{one} it is.\n" for one in sections)}], split=True
        )

    assert (stored("sea", "lake"), stored("bay", "sea", "lake")) == (["t#1", "t#2"], ["t#3", "t#1", "t#2"])
    assert (stored("lake"), empty.get("t#2").metadata["passage"]) == (["t#2"], 1)
    assert empty.delete("t") == 1
