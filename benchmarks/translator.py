"""Translating sentences: quality in the default minutes, what word vectors bring, cleaning the pairs, and serving."""

import functools
import random
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import sacrebleu

import wordkin
from measuring import WORDKIN, Row, arguments, report, run, serving
from wordkin.records.options import ReadingOptions
from wordkin.support.progress import silent
from wordkin.translator.words import lower, source_words
from wordkin_trainer.translating.cleaning import Dictionary, clean_pairs
from wordkin_trainer.translating.reading import read_pairs

Pairs = Sequence[tuple[str, str]]

# The English of the Japanese set is cut into tokens already.
SETS = {"ja-en": ("tsv", "none"), "fr-en": ("csv", "13a")}
FEW = 5_000


def file_of(data: Path, name: str, part: str) -> Path:
    return data / f"translate/{name}-{part}.{SETS[name][0]}.xz"


def pairs_of(data: Path, name: str, part: str) -> Pairs:
    return list(read_pairs([file_of(data, name, part)], ReadingOptions()))


def scores(data: Path, name: str, translate: Callable[[Sequence[str]], list[str]]) -> Row:
    sources, references = zip(*pairs_of(data, name, "test"), strict=True)
    found = translate(sources)
    bleu = sacrebleu.BLEU(tokenize=SETS[name][1], force=True).corpus_score(found, [references])
    return {"BLEU": round(bleu.score, 1), "chrF": round(sacrebleu.corpus_chrf(found, [references]).score, 1)}


def model_scores(data: Path, name: str, folder: Path) -> Row:
    model = wordkin.load(folder)
    row = scores(data, name, lambda texts: [one.text for one in model.translate(texts)])
    return row | {"BLEU as printed": model.manifest.held_out["BLEU"]}


def quality(data: Path, work: Path, name: str) -> Iterator[Row]:
    cost = run(*WORDKIN, "train-translator", file_of(data, name, "train"), "--out", work / name)
    yield {"pairs": name} | model_scores(data, name, work / name) | {"seconds": cost.seconds, "peak MB": cost.peak_mb}


def vectors(data: Path, work: Path, name: str) -> Iterator[Row]:
    pairs, sides = pairs_of(data, name, "train"), [work / f"{name}-{side}" for side in ("source", "target")]
    for folder, texts in zip(sides, zip(*pairs, strict=True), strict=True):
        (text := folder.with_suffix(".txt")).write_text("\n".join(texts), encoding="utf-8")
        run(*WORDKIN, "train", text, "--algorithm", "fasttext", "--out", folder)
    (few := work / f"{name}-few.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in pairs[:FEW]), encoding="utf-8")
    for start, options in {
        "random": ("--no-vectors",),
        "fastText on these pairs": (),
        "fastText on all the text": ("--source", sides[0], "--target", sides[1]),
    }.items():
        run(*WORDKIN, "train-translator", few, "--out", work / "few", *options)
        yield {"start": start} | model_scores(data, name, work / "few")
    yield {"start": "none: word by word"} | scores(data, name, word_by_word(pairs[:FEW], sides, work))


def word_by_word(pairs: Pairs, sides: list[Path], work: Path) -> Callable[[Sequence[str]], list[str]]:
    """By the pairs' own dictionary, and for other words by `wordkin align`, which starts from that."""
    sources, targets, _ = zip(*clean_pairs(pairs, len(pairs), 1, silent)[0], strict=True)
    known = {word: twin for word, (twin, _) in Dictionary(sources, targets).twins().items()}
    (listed := work / "twins.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in known.items()), encoding="utf-8")
    run(*WORDKIN, "align", *sides, "--dictionary", listed, "--out", work / "twins")
    aligned, target = wordkin.load(work / "twins"), wordkin.load(sides[1])

    @functools.cache
    def translated(word: str) -> str:
        if word in known or word not in aligned:
            return known.get(word, word.replace("。", "."))
        return wordkin.translate(aligned, target, word, 1)[0].word

    return lambda texts: [" ".join(translated(lower(word.text)) for word in source_words(text)) for text in texts]


def cleaning(data: Path) -> Iterator[Row]:
    """One pair in twenty is given another's translation."""
    for name in SETS:
        for count in (FEW, None):
            good, chance = pairs_of(data, name, "train")[:count], random.Random(0)
            bad = [(source, chance.choice(good)[1]) for source, _ in good[::20]]
            good = [pair for number, pair in enumerate(good) if number % 20]
            kept = {pair.as_written for pair in clean_pairs(good + bad, 10**6, 1, silent)[0]}
            shares = {"wrong pairs left out": bad, "right pairs left out": good}
            yield {"pairs": f"{name}, {len(good + bad):,}"} | {
                what: round(statistics.mean(pair not in kept for pair in pairs), 3) for what, pairs in shares.items()
            }


def served(data: Path, work: Path) -> Iterator[Row]:
    for name in SETS:
        sources = [source for source, _ in pairs_of(data, name, "test")]
        with serving(*WORDKIN, "serve", work / name, "--no-access-log") as (client, _):

            def seconds(texts: list[str]) -> float:
                began = time.perf_counter()
                client.post("/v1/translate", json={"texts": texts}).raise_for_status()
                return time.perf_counter() - began

            alone = sorted(seconds([source]) for source in sources[:200])
            batches = [sum(seconds(sources[at : at + 64]) for at in range(0, len(sources), 64)) for _ in range(3)]
        yield {
            "pairs": name,
            "sentences a second, 64 a request": round(len(sources) / statistics.median(batches)),
            "one sentence, median ms": round(1_000 * alone[100]),
            "slowest of 200": round(1_000 * alone[-1]),
        }


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", help="by default, all")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    parts = {name: quality(given.data, given.work, name) for name in SETS} | {
        "vectors": vectors(given.data, given.work, "ja-en"),
        "cleaning": cleaning(given.data),
        "serving": served(given.data, given.work),
    }
    for part in given.parts or parts:
        report(f"translator-{part}", list(parts[part]))
