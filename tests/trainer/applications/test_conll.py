import pytest

from wordkin import InputError
from wordkin_trainer.applications.conll import read_conll

SENTENCES = [
    [("Ada", "B-PER"), ("left", "O"), ("New York", "B-LOC"), (",", "O"), ("#sad", "O")],
    [("#", "O"), ("1", "O"), ('"', "O"), ("Oslo", "B-ORG"), ("Choir", "I-ORG"), ("e-mail", "O")],
    [("#Lima", "B-LOC"), ("won", "O")],
]
EXPECTED = [
    (["Ada", "left", "New", "York", ",", "#", "sad"], [(0, 1, "PER"), (2, 4, "LOC")]),
    (["#", "1", '"', "Oslo", "Choir", "e", "-", "mail"], [(3, 5, "ORG")]),
    (["#", "Lima", "won"], [(0, 2, "LOC")]),
]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "names.txt").write_text(content, newline="", encoding="utf-8")
        return [(one.tokens, one.spans) for one in read_conll(tmp_path / "names.txt", **options)]

    return read


def written(line, before="", after="\n"):
    def cells(sentence, number, token, tag):
        quoted = '"' + token.replace('"', '""') + '"' if token in '",' else token
        inner, once = "B-LOC" if token == "Oslo" else "O", f"Sentence: {sentence}" if number == 1 else ""
        return {"s": sentence, "n": number, "token": token, "tag": tag, "quoted": quoted, "inner": inner, "once": once}

    return "".join(
        before + "".join(line.format(**cells(at, n, *row)) + "\n" for n, row in enumerate(rows, 1)) + after
        for at, rows in enumerate(SENTENCES, 1)
    )


LAYOUTS = {
    "tabs": written("{token}\t{tag}"),
    "spaces": written("{token} {tag}"),
    "lined up": written("{token:12}\t\t{tag}"),
    "tag first": written("{tag}\t{token}"),
    "CoNLL-2003": "-DOCSTART- -X- -X- O\n\n" + written("{token} NNP I-NP {tag}"),
    "chunks last": written("{token}\t{tag}\tB-NP"),
    "nested names": written("{n}\t{token}\t{tag}\t{inner}", "#\tthe source\t[2020-01-01]\n"),
    "nested names first": written("{token}\t{inner}\t{tag}"),
    "tag in the middle": written("{n}\t{token}\t{tag}\t-\t-", "# sent_id = 4\n# text = an e-mail\n"),
    "comments as wide as tokens": written("{token} NN X {tag}", "# text = e-mail\n# sent by e-mail\n"),
    "CoNLL-U": written("{n}\t{token}\t_\tX\t_\t_\t0\troot\t_\tSpaceAfter=No|NER={tag}", "1-2\tdu" + "\t_" * 8 + "\n"),
    "Excel's text": "Word\tTag\t\n" + written("{quoted}\t{tag}\t", after="\t\t\n").replace("\n", "\r\n"),
    "Excel's CSV": "\ufeffMy names,\n,\ntoken,tag\n" + written("{quoted},{tag}", after=",\n"),
    "unquoted CSV": written("{token},{tag}"),
    "joined files": written("{quoted};{tag}", "token;tag\n", ""),
    "sentence ids": "id,word,label\n" + written("s{s},{quoted},{tag}", after=""),
    "sentence ids last": "label,word,id\n" + written("{tag},{quoted},{s}", after=""),
    "an id on the first row": "Sentence #,Word,POS,Tag\n" + written("{once},{quoted},NN,{tag}", after=""),
    "numbers that start again": written("{n}\t{token}\t{tag}", after=""),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_reads_alike(read, layout):
    assert read(LAYOUTS[layout]) == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        "Jean-Luc B-PER\nRoy I-PER\n# O\nOslo B-LOC\n",
        "-DOCSTART- -X- O\r\n\r\nJean-Luc NNP I-PER\r\nRoy NNP I-PER\r\n# SYM O\r\nOslo NNP I-LOC\r\n\r\n\r\n",
        "\ufeff# text = a comment\n1\tJean-Luc\tb-PER\n2\tRoy\tE-PER\n3\t#\to\n4\tOslo\tS-LOC",
        "Jean-Luc B-PER\nRoy L-per\n# O\n🎉 O\nOslo🇳🇴 U-LOC\n",
    ],
)
def test_every_scheme_reads_alike(read, content):
    assert read(content) == [(["Jean", "-", "Luc", "Roy", "#", "Oslo"], [(0, 4, "PER"), (5, 6, "LOC")])]


def test_bio_keeps_neighbouring_names_apart(read):
    assert read("A B-X\nB B-X\nC I-X\nD I-Y\n")[0][1] == [(0, 1, "X"), (1, 3, "X"), (3, 4, "Y")]


def test_a_choice_of_columns_is_announced_and_can_be_overruled(read, caplog):
    content = "no\tword\touter\tinner\n" + LAYOUTS["nested names"]
    assert read(content) == EXPECTED
    assert "--tag-column 4" in caplog.text
    assert "taken for a title or a header" in caplog.text
    for column in ("4", "Inner"):
        assert [spans for _, spans in read(content, tag_column=column)] == [[], [(3, 4, "LOC")], []]
    for column in ("2", "9", "fine"):
        with pytest.raises(InputError, match="Give --tag-column 3 or 4"):
            read(content, tag_column=column)


@pytest.mark.parametrize("line", ["{}\t{}\n", "{} {}\n", "{},{}\n", "7\t{}\t{}\n", "{} NN {}\n"])
@pytest.mark.parametrize("blank", ["", "\xa0", "\u200b"])
def test_a_blank_token_is_left_out_and_counted(read, caplog, line, blank):
    rows = [("Ada", "B-PER"), ("met", "O"), (blank, "B-PER"), ("Bo", "I-PER"), ("today", "O")]
    assert read("".join(line.format(*row) for row in rows)) == [
        (["Ada", "met", "Bo", "today"], [(0, 1, "PER"), (2, 3, "PER")])
    ]
    assert "1 in all" in caplog.text
    assert "line 3" in caplog.text


def test_each_file_of_a_folder_has_its_own_layout_and_ends_its_sentence(tmp_path):
    for name, layout in (("a.txt", "spaces"), ("b.txt", "tag in the middle")):
        (tmp_path / name).write_text(LAYOUTS[layout].rstrip())
    assert [(one.tokens, one.spans) for one in read_conll(tmp_path)] == EXPECTED * 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Ada PERSON\nleft LEFT\n", "line 1: 'Ada PERSON' is not a token and then a tag"),
        ("Ada\tB-PER\nleft\tO\nLima\t\n", "line 3"),
        ("Ada\tB-PER\nleft\tO\n#Lima\tLOC\n", "line 3"),
        ("PK\0\0", "Save it as text or CSV"),
    ],
)
def test_a_line_that_fits_nothing_is_named(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
