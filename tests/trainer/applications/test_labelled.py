import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wordkin import InputError
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_file
from wordkin_trainer.applications.labelled import ClassifierSettings, Labelled, labelled_in

TEXTS = [f"the words of text {n}" for n in range(24)]
LABELS = [["room"], ["food", "room"], [], ["food", "staff"]] * 6


def read_labelled(file, **settings):
    return labelled_in(read_file(file, ReadingOptions()), file.name, ReadingOptions(), ClassifierSettings(**settings))


@pytest.fixture
def read(tmp_path):
    def read(content, name="examples.csv", **settings):
        (tmp_path / name).write_text(content, newline="", encoding="utf-8")
        return read_labelled(tmp_path / name, **settings)

    return read


def table(rows):
    return "text,label\n" + "".join(f'{text},"{cell.replace(chr(34), chr(34) * 2)}"\n' for text, cell in rows)


def cells(write):
    return table((text, write(labels)) for text, labels in zip(TEXTS, LABELS, strict=True))


def marked(joiner):
    lines = zip(TEXTS, LABELS, strict=True)
    return "".join(f"{joiner.join(f'__label__{one}' for one in labels)} {text}\n" for text, labels in lines)


ROWS = table((text, label) for text, labels in zip(TEXTS, LABELS, strict=True) for label in labels or [""])
FORMS = {
    "lists.jsonl": "\n".join(json.dumps({"id": 1, "text": a, "labels": b}) for a, b in zip(TEXTS, LABELS, strict=True)),
    "spaces.txt": marked(" "),
    "commas.txt": marked(","),
    "both.txt": marked(", "),
    "python.csv": cells(str),
    "json.csv": cells(json.dumps),
    "numpy.csv": cells(lambda labels: str(labels).replace(",", "")),
    "twice.csv": cells(lambda labels: str(labels * 2)),
    "marked.csv": cells(lambda labels: " ".join(f"__label__{label}" for label in labels)),
    "rows.csv": ROWS,
}


@pytest.mark.parametrize("name", FORMS)
def test_every_way_of_giving_several_labels_reads_alike(read, name):
    assert read(FORMS[name], name) == Labelled(TEXTS, LABELS, multi_label=True)


def test_a_parquet_list_reads_alike(tmp_path):
    pq.write_table(pa.table({"text": TEXTS, "label": LABELS}), file := tmp_path / "a.parquet")
    assert read_labelled(file) == Labelled(TEXTS, LABELS, multi_label=True)


@pytest.mark.parametrize(("joiner", "typed"), [(";", ";"), (", ", ","), (" | ", "|"), ("\n", r"\n")])
def test_joined_labels_are_refused_until_an_option_says_what_they_are(read, joiner, typed):
    content = cells(joiner.join)
    with pytest.raises(InputError, match="one label or several") as refusal:
        read(content)
    assert f"--label-separator {typed if typed == ',' else repr(typed).replace(chr(92) * 2, chr(92))}" in str(
        refusal.value
    )
    assert read(content, label_separator=typed) == Labelled(TEXTS, LABELS, multi_label=True)
    whole = read(cells(lambda labels: joiner.join(labels) or "none"), multi_label=False)
    assert whole.labels[1] == [f"food{joiner}room"]


def test_labels_joined_by_spaces_are_noticed_where_each_also_stands_alone(read):
    with pytest.raises(InputError, match="--label-separator ' '"):
        read(table(zip(TEXTS, ["a", "b", "c", "a b", "b c", "a"] * 4, strict=True)))


@pytest.mark.parametrize(
    "labels",
    [
        ["good", "very good", "bad", "very bad"],
        ["bills/refund", "bills/other", "cards/refund", "cards/other"],
        ["Yes, often", "Yes, seldom", "No", "[deleted]"],
    ],
)
def test_labels_of_several_words_stay_whole(read, labels):
    assert read(table(zip(TEXTS, labels * 6, strict=True))) == Labelled(TEXTS, [[one] for one in labels * 6], False)


def test_a_few_copies_that_disagree_are_not_several_labels(read, caplog):
    content = table([*zip(TEXTS, "ab" * 12, strict=True), (TEXTS[0], "b"), (TEXTS[1], "a"), (TEXTS[2], "a")])
    found = read(content)
    assert (found.multi_label, len(found.texts)) == (False, 27)
    assert "2 of the 24 texts recur with different labels. This is read as copies" in caplog.text
    assert read(content, multi_label=True).labels[:3] == [["a", "b"], ["a", "b"], ["a"]]


def test_the_votes_of_several_people_are_not_several_labels(read):
    votes = ["aaa", "aab", "bbb", "abb"] * 6
    assert not read(table((text, vote) for text, own in zip(TEXTS, votes, strict=True) for vote in own)).multi_label


def test_a_row_for_each_label_is_announced_and_can_be_overruled(read, caplog):
    content = ROWS.replace('""', "none")
    assert read(content).multi_label
    assert "pass --no-multi-label" in caplog.text
    assert len(read(content, multi_label=False).texts) == 36


def test_html_is_taken_out_and_rows_without_words_are_counted(read, caplog):
    found = read(table([*zip(TEXTS, "ab" * 12, strict=True), ("a<br />b &amp; c", "a"), ("...", "a"), ("<p>", "b")]))
    assert found.texts[24:] == ["a b & c"]
    assert "2 rows have no words" in caplog.text


@pytest.mark.parametrize(
    ("content", "settings", "cause"),
    [
        (cells(str), {"multi_label": False}, "record 2 has 2 labels"),
        (table(zip(TEXTS, ["[0, 1, 0]", "[1, 0, 1]"] * 12, strict=True)), {}, "a list of 0s and 1s"),
        (table(zip(TEXTS, ["['a']", "[]"] * 12, strict=True)), {}, "Add examples of another"),
        (cells(lambda labels: "[]"), {}, "has no labels"),
    ],
    ids=["overruled", "vectors", "one label", "no label"],
)
def test_lists_that_cannot_be_learnt_are_named(read, content, settings, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **settings)
