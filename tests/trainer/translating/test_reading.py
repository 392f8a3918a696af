import csv
import gzip
import io
import json
import logging

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from wordkin import InputError
from wordkin.records.options import ReadingOptions
from wordkin_trainer.translating.reading import read_pairs

PAIRS = [("Go.", "Va !"), ("Go!", "Va."), ("I am hungry.", "J'ai faim."), ("Where is the station?", "Où est la gare ?")]
TURNED = [(target, source) for source, target in PAIRS]


def lines(template, header=None, pairs=PAIRS):
    rows = [template.format(*pair, n=number) for number, pair in enumerate(pairs, 1)]
    return "\n".join([header, *rows] if header else rows) + "\n"


def memory(srclang, *languages):
    variants = "".join(f'<tuv xml:lang="{code}"><seg>in {code}</seg></tuv>' for code in languages)
    return f'<tmx><header srclang="{srclang}"/><body><tu>{variants}</tu></body></tmx>'


@pytest.fixture
def read(tmp_path, monkeypatch, caplog):
    """The pairs in files of these names and contents."""
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO)

    def read(files, source=None, target=None, inputs=None, **options):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_pairs(inputs or list(files), ReadingOptions(**options), source, target))

    return read


@pytest.mark.parametrize(
    "header",
    [
        None,
        *["source,target", "SRC,TGT", "English,French", "en,fr", "EN-us,fr_FR", "eng,kab", "deu,fra", "Wolof,Français"],
        *["English words/sentences,French words/sentences", "text_en,text_fr", "sentence1,sentence2", "日本語,英語"],
        *["0,1", "My phrases\n\nEnglish,French", "Exported:,today\nen,fr"],
    ],
)
@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t"), ("a.txt", "\t")])
def test_a_header_is_no_pair_and_a_first_pair_is_no_header(read, header, name, separator):
    assert read({name: lines("{},{}", header).replace(",", separator)}) == PAIRS


@pytest.mark.parametrize(
    "first",
    [("Hello", "Bonjour"), ("de", "of"), ("Ja", "Si"), ("No", "No"), ("Open document", "Ouvrir"), ("English.", "Oui.")],
)
def test_a_short_first_pair_is_kept(read, first):
    pairs = [first, *PAIRS, ("English", "Anglais"), ("to", "zu")]
    assert read({"a.tsv": lines("{}\t{}", pairs=pairs)}) == pairs


def test_the_header_can_be_overruled(read):
    assert read({"a.csv": lines("{},{}", "Foo,Bar")}, header=True) == PAIRS
    assert read({"a.csv": lines("{},{}", "Foo,Bar")}, "bar") == TURNED
    assert read({"a.csv": lines("{},{}", "en,fr")}, header=False) == [("en", "fr"), *PAIRS]


@pytest.mark.parametrize(
    ("name", "template", "header"),
    [
        ("a.csv", "{1},{0}", "Target text,Source text"),
        ("a.csv", "{1},{0}", "translation,text"),
        ("a.csv", "{1},see {0},{0}", "tgt,note,src"),
        ("a.csv", "en,fr,{0},{1}", "source,target,source_text,target_text"),
        ("a.csv", "from {0},{0},{1}", "source,english_sentence,french_sentence"),
        ("a.csv", "{n},{0},{1},0.{n}", "nr,Foo,Bar,score"),
        ("a.tsv", "{n}\t{0}\t9{n}\t{1}", None),
        ("a.tsv", "s{n}\teng\t{0}\tkab\t{1}\tMy phrase book, page {n}", None),
        ("fra.txt", "{0}\t{1}\tCC-BY 2.0 (France) Attribution: tatoeba.org #{n} ({0})", None),
        ("a.en-fr", "{0} ||| {1}", None),
        ("a.txt", "{0} ||| {1} ||| 0-0 1-{n}", None),
        ("a.txt", "{0},{1}", "en,fr"),
        ("a.jsonl", '{{"id": "{n}", "translation": {{"en": "{0}", "fr": "{1}"}}}}', None),
    ],
)
def test_the_two_columns_are_found(read, name, template, header):
    assert read({name: lines(template, header)}) == PAIRS


def test_excel_and_parquet_are_tables_too(read, tmp_path):
    book = openpyxl.Workbook()
    for pair in PAIRS:
        book.active.append(pair)
    book.save(tmp_path / "a.xlsx")
    records = [{"translation": {"en": en, "fr": fr}} for en, fr in PAIRS]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "a.parquet")
    assert read({}, inputs=["a.xlsx"]) == PAIRS
    assert read({}, "fr", inputs=["a.parquet"]) == TURNED


@pytest.mark.parametrize("named", [("fr", None), (None, "EN"), ("3", "2"), ("translation.fr", "en")])
def test_naming_one_column_settles_the_other(read, named):
    records = [{"id": at, "translation": {"en": en, "fr": fr}} for at, (en, fr) in enumerate(PAIRS)]
    assert read({"a.json": json.dumps(records)}, *named) == TURNED


def test_an_open_choice_lists_the_columns(read):
    three = {"a.csv": lines("{0},{1},So {0}", "en,fr,de")}
    for named in [(), ("en",)]:
        with pytest.raises(InputError, match="--source-column and a --target-column from: 'en', 'fr', 'de'"):
            read(three, *named)
    with pytest.raises(InputError, match="both name 'en'"):
        read(three, "en", "1")
    assert read(three, "fr", "en") == TURNED


def test_texts_with_labels_are_no_pairs(read):
    labelled = [(f"the {'very ' * count}end", ["good", "bad"][count % 2]) for count in range(40)]
    with pytest.raises(InputError, match="Which columns"):
        read({"a.csv": lines("{},{}", "text,label", labelled)})


def test_a_blank_side_is_kept(read):
    pairs = [("", "Seul."), *PAIRS, ("Alone.", "")]
    for template in ("{}\t{}", "{} ||| {}"):
        assert read({"a.txt": lines(template, pairs=pairs)}) == pairs


@pytest.mark.parametrize(
    "quoted",
    [
        [('"Stop.', "Halte."), ('Now."', "Vite.")],
        [('"Stop.', 'Halte."'), ('"Wait.', "Attends."), ("Now.", 'Vite."')],
        [('"Stop."', "« Halte. »")],
        [('"Stop," he said.', '"Halte."')],
    ],
)
def test_quotation_marks_in_tsv_are_text(read, quoted):
    assert read({"a.tsv": lines("{}\t{}", pairs=quoted + PAIRS)}) == quoted + PAIRS


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("odd", [('Say "hi".', "Salue\tdonc."), ("Two\nlines.", "Deux lignes."), ("A\tb", "c")])
def test_tsv_that_a_program_quoted_is_unquoted(read, quoting, odd):
    csv.writer(text := io.StringIO(), delimiter="\t", quoting=quoting).writerows([odd, *PAIRS])
    assert read({"a.tsv": text.getvalue()}) == [odd, *PAIRS]


def test_several_files_are_read_the_same_way_round(read, caplog):
    files = {"a.csv": lines("{},{}", "en,fr"), "b.tsv": lines("{1}\t{0}", "FR\tEN"), "README": "Some pairs.\n"}
    assert read(files, inputs=["."]) == PAIRS * 2
    assert caplog.text.count("as the source") == 1
    assert "Reading 'en' as the source and 'fr' as the target, from a.csv." in caplog.text
    assert "Skipped README" in caplog.text


def test_two_files_with_tabs_are_two_tables(read):
    assert read({"a.txt": lines("{}\t{}"), "b.txt": lines("{}\t{}")}) == PAIRS * 2


def test_standard_input_may_be_compressed(read, monkeypatch):
    piped = io.BytesIO(gzip.compress(lines("{},{}", "source,target").encode()))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(piped)))
    assert read({}, inputs=["-"]) == PAIRS


@pytest.mark.parametrize("names", [("train.en", "train.de"), ("english.txt", "deutsch.txt")])
@pytest.mark.parametrize("ending", ["", "\n", "\r\n\r\n \n"])
def test_aligned_files_keep_their_lines(read, names, ending):
    pairs = [("French, English", "c,\td"), ("", "e"), ("", ""), ("f\u2028g\fh\x85", " i\rj"), ('"k', "l")]
    source, target = zip(*pairs, strict=True)
    assert read({names[0]: "\ufeff" + "\r\n".join(source) + ending, names[1]: "\n".join(target) + "\n"}) == pairs


def test_files_named_for_languages_are_aligned_whatever_they_hold(read):
    assert read({"a.en": "<html>\ta\nb\tc\n", "a.de": "en,de\nf ||| g\n"}) == [
        ("<html>\ta", "en,de"),
        ("b\tc", "f ||| g"),
    ]


def test_aligned_files_in_a_folder_go_by_their_stems(read):
    files = {"dev.de": "eins\r", "dev.en": "one\r", "train.de.gz": gzip.compress(b"zwei\n"), "train.en": "two\n"}
    assert read(files, "en", inputs=["."]) == [("one", "eins"), ("two", "zwei")]


def test_aligned_files_of_different_lengths_are_refused(read):
    with pytest.raises(InputError, match=r"a\.en has 1,200 and a\.de has 1,199"):
        read({"a.en": "one\n" * 1_200, "a.de": "eins\n" * 1_199})


def test_one_text_file_is_refused(read):
    with pytest.raises(InputError, match=r"one text a line.*two aligned text files"):
        read({"a.en": "Well, yes.\nWell, no.\n"})
    with pytest.raises(InputError, match="--encoding"):
        read({"a.txt": lines("{}\t{}").encode("utf-16")})
    assert read({"a.txt": lines("{}\t{}").encode("utf-16")}, encoding="utf-16") == PAIRS


@pytest.mark.parametrize(
    ("content", "named", "pair"),
    [
        (memory("EN", "de-DE", "en-GB"), (), ("in en-GB", "in de-DE")),
        (memory("*all*", "de", "en"), (), ("in de", "in en")),
        (memory("en", "en", "de-DE"), ("de",), ("in de-DE", "in en")),
        (memory("en", "en", "de"), (None, "en"), ("in de", "in en")),
        (memory("en", "de", "en", "fr"), (None, "fr"), ("in en", "in fr")),
    ],
)
def test_a_memory_names_its_source(read, content, named, pair):
    assert read({"a.tmx": content}, *named) == [pair]


@pytest.mark.parametrize("third", ["fr", "kab", "de-AT"])
def test_a_memory_of_three_languages_asks(read, third):
    with pytest.raises(InputError, match=f"--target-column from: 'en', 'de', '{third}'"):
        read({"a.tmx": memory("en", "en", "de", third)})
