"""XQuAD's articles as files of each format: how often the first passage found holds the answer."""

import html
import json
import lzma
import os
import shutil
import statistics
import sys
import tempfile
import textwrap
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from timeit import timeit

from playwright.sync_api import sync_playwright

import wordkin
from measuring import WORDKIN, Row, arguments, report, run, serving
from wordkin.records.documents.passages import size
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import opened
from wordkin.records.sources import find_sources

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
OFFICE = "http://schemas.openxmlformats.org"

Article = tuple[str, list[str]]
"""A title and paragraphs."""
Question = tuple[str, str, str]
"""A question, its answer, and the number of its article."""


def as_text(title: str, paragraphs: list[str]) -> str:
    return "\n\n".join([title, *paragraphs]) + "\n"


def as_wrapped(title: str, paragraphs: list[str]) -> str:
    width = 72 if size(paragraphs[0]) < 1.5 * len(paragraphs[0]) else 36
    return as_text(title, [textwrap.fill(paragraph, width) for paragraph in paragraphs])


def as_html(title: str, paragraphs: list[str]) -> str:
    body = "".join(f"<p>{html.escape(paragraph)}</p>\n" for paragraph in paragraphs)
    return (
        f'<!doctype html><meta charset="utf-8"><title>{title}</title><style>p {{ font-size: 14pt }}</style>'
        f'<nav><a href="/">Home</a></nav><div class="page"><h1>{title}</h1>\n{body}</div>'
    )


def write_docx(file: Path, title: str, paragraphs: list[str]) -> None:
    body = f'<p><pPr><pStyle w:val="Heading1"/></pPr><r><t>{html.escape(title)}</t></r></p>'
    body += "".join(f"<p><r><t>{html.escape(paragraph)}</t></r></p>" for paragraph in paragraphs)
    main, kind = f"{OFFICE}/wordprocessingml/2006/main", f"{OFFICE}/officeDocument/2006/relationships/officeDocument"
    with zipfile.ZipFile(file, "w") as archive:
        relation = f'<Relationship Id="r" Type="{kind}" Target="word/document.xml"/>'
        archive.writestr("_rels/.rels", f"<Relationships>{relation}</Relationships>")
        archive.writestr(
            "word/document.xml", f'<document xmlns="{main}" xmlns:w="{main}"><body>{body}</body></document>'
        )


def write_pdfs(folder: Path, articles: list[Article]) -> None:
    """As a browser prints them, with its header and footer on each page. Chinese needs a font."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        for number, article in enumerate(articles):
            page.set_content(as_html(*article))
            margin = dict.fromkeys(("top", "bottom", "left", "right"), "25mm")
            page.pdf(path=folder / f"{number}.pdf", format="A4", margin=margin, display_header_footer=True)


TEXTS: dict[str, tuple[str, Callable[[str, list[str]], str]]] = {
    "txt": (".txt", as_text),
    "wrapped txt": (".txt", as_wrapped),
    "Markdown": (".md", lambda title, paragraphs: as_text(f"# {title}", paragraphs)),
    "HTML": (".html", as_html),
}


def folders(articles: list[Article], work: Path) -> Iterator[tuple[str, Path]]:
    for name in [*TEXTS, "docx", *(["PDF"] if CHROMIUM else [])]:
        (folder := work / name).mkdir(parents=True, exist_ok=True)
        if name == "PDF":
            write_pdfs(folder, articles)
        for number, article in enumerate(articles):
            if name == "docx":
                write_docx(folder / f"{number}.docx", *article)
            elif name in TEXTS:
                suffix, text = TEXTS[name]
                (folder / f"{number}{suffix}").write_text(text(*article), encoding="utf-8")
        yield name, folder


def cut(folder: Path) -> list[tuple[str, str]]:
    texts = []
    for source in find_sources([folder]):
        with opened(source, ReadingOptions()) as file:
            texts += [(Path(source.relative).stem, passage.text) for passage in file.passages()]
    return texts


def scores(store: wordkin.Store, model: wordkin.Model, texts: list[tuple[str, str]], questions: list[Question]) -> Row:
    """A passage counts if it is from the right article and has the answer's words, however they are spaced."""
    collection = store.create("ranked", model)
    collection.upsert({"id": id, "text": text} for id, (_, text) in enumerate(texts))
    found = 0
    for question, answer, article in questions:
        for hit in collection.search(question, mode="hybrid", matches=False).results[:1]:
            source, text = texts[int(hit.id)]
            found += source == article and "".join(answer.split()) in "".join(text.split())
    store.drop("ranked")
    usual = round(statistics.median(size(text) for _, text in texts))
    return {"passages": len(texts), "median size": usual, "answer first": round(found / len(questions), 3)}


def xquad(data: Path, language: str) -> tuple[list[Article], list[Question]]:
    with lzma.open(data / f"search/xquad/{language}.json.xz") as file:
        read = json.load(file)["data"]
    articles = [(one["title"].replace("_", " "), [part["context"] for part in one["paragraphs"]]) for one in read]
    return articles, [
        (asked["question"], asked["answers"][0]["text"], str(number))
        for number, one in enumerate(read)
        for part in one["paragraphs"]
        for asked in part["qas"]
    ]


def rows(store: wordkin.Store, data: Path, work: Path, language: str) -> Iterator[Row]:
    """Each model is trained on the files that it searches."""
    articles, questions = xquad(data, language)

    def row(name: str, files: Path, texts: list[tuple[str, str]]) -> Row:
        run(*WORDKIN, "train", files, "--out", work / "model", "--language", language)
        measured = {"language": language, "files": name} | scores(store, wordkin.load(work / "model"), texts, questions)
        print(measured, file=sys.stderr, flush=True)
        return measured

    own = [(str(number), text) for number, (_, paragraphs) in enumerate(articles) for text in paragraphs]
    work.mkdir(parents=True, exist_ok=True)
    (file := work / "own.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for _, text in own))
    yield row("the authors' paragraphs", file, own)
    yield from (row(name, folder, cut(folder)) for name, folder in folders(articles, work))


def adding_twice(folder: Path, work: Path) -> Iterator[Row]:
    """The medians of three: of the whole command, and of `Collection.add` in a program that has started already."""
    run(*WORDKIN, "train", folder, "--out", work / "pages")
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(*WORDKIN, "serve", work / "pages", "--store", f"{scratch}/pages.db", "--no-access-log") as (client, _),
        wordkin.connect(str(client.base_url)) as server,
    ):
        ways = {
            "wordkin add": lambda name: run(*WORDKIN, "add", name, folder, "--url", server.place),
            "Collection.add": lambda name: server.create(name).add(folder),
        }
        for way, add in ways.items():
            names = [f"{way[0]}{n}" for n in range(3)]
            first, again = (statistics.median(timeit(partial(add, name), number=1) for name in names) for _ in range(2))
            row: Row = {"folder": folder.name, "way": way, "passages": len(server.collection(names[0]))}
            yield row | {"first s": round(first, 2), "again s": round(again, 2), "share": round(again / first, 3)}


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--folders", type=Path, nargs="+", help="time adding each of these twice, and nothing else")
    given = parser.parse_args()
    if given.folders:
        report("documents-again", [row for folder in given.folders for row in adding_twice(folder, given.work)])
        sys.exit()
    with tempfile.TemporaryDirectory() as scratch, wordkin.open_store(Path(scratch) / "documents.db") as store:
        works = {language: given.work / f"documents-{language}" for language in ("en", "de", "ru", "zh")}
        report(
            "documents", [row for language, work in works.items() for row in rows(store, given.data, work, language)]
        )
