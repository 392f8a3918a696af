"""Finding planted light edits among paragraphs and among short texts over HTTP, beside datasketch in memory.

Exact repeats are taken out of a corpus first. Its own near-repeats and templated stubs stay in, and have no labels, so
precision is given twice: `strict` counts every pair that was not planted as an error, and `lenient` leaves out the
unplanted pairs that have at least half of their word pairs in common. Pairs are counted within each group.
"""

import csv
import itertools
import json
import lzma
import random
import re
import string
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from datasketch import MinHash, MinHashLSH

from measuring import WORDKIN, Row, arguments, memory_mb, report, run, serving, wikipedia

PATH = "/v1/collections/texts"
PARAGRAPH_WORDS = 20
SIGNATURES = ["Sent from my iPhone", "Best regards, Anna", "-- Read more at https://example.com/news", "Thanks!"]
WORD_EDITS = ["typos", "changed", "dropped", "added", "swapped"]
EDITS = [*WORD_EDITS, "case and punctuation", "signature", "sentence"]
SHORT_EDITS = ["typos", "dropped", "added", "case and punctuation", "signature"]

Planted = dict[tuple[int, int], str]


def edited(text: str, kind: str, others: list[str], chance: random.Random) -> str:
    """An edit of words is made one to three times, but no more than once for each 12 words."""
    words, foreign = text.split(), chance.choice(others).split()
    if kind == "case and punctuation":
        return " ".join(chance.choice([word.title(), word.upper(), f"{word},", word]) for word in words) + "!"
    if kind in ("signature", "sentence"):
        return f"{text} {chance.choice(SIGNATURES) if kind == 'signature' else ' '.join(foreign[:15])}"
    for _ in range(min(chance.randint(1, 3), max(len(words) // 12, 1))):
        at, new = chance.randrange(len(words) - 1), chance.choice(foreign)
        word, cut = words[at], chance.randrange(len(words[at]))
        typo = word[:cut] + chance.choice(["", chance.choice(string.ascii_lowercase), word[cut] * 2]) + word[cut + 1 :]
        words[at : at + 2] = {
            "typos": [typo or word * 2, words[at + 1]],
            "changed": [new, words[at + 1]],
            "dropped": [words[at + 1]],
            "added": [word, new, words[at + 1]],
            "swapped": [words[at + 1], word],
        }[kind]
    return " ".join(words)


def planting(texts: list[str], kinds: list[str], count: int) -> tuple[list[str], Planted]:
    chance = random.Random(len(texts))
    originals = chance.sample([at for at, text in enumerate(texts) if len(text.split()) > 2], count)
    planted = {(at, len(texts) + n): kinds[n % len(kinds)] for n, at in enumerate(originals)}
    return texts + [edited(texts[at], kind, texts, chance) for (at, _), kind in planted.items()], planted


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def distinct(texts: Iterable[str], words: int = 1) -> list[str]:
    return list({tuple(words_of(text)): text for text in texts if len(text.split()) >= words}.values())


def word_pairs(text: str) -> set[str]:
    return {" ".join(pair) for pair in itertools.pairwise(["", *words_of(text), ""])}


def overlap(one: str, other: str) -> float:
    return len(word_pairs(one) & word_pairs(other)) / len(word_pairs(one) | word_pairs(other))


def scores(groups: Iterable[Iterable[int]], texts: list[str], planted: Planted) -> Row:
    pairs = {pair for group in groups for pair in itertools.combinations(sorted(group), 2)}
    right, unplanted = len(pairs & planted.keys()), pairs - planted.keys()
    unlike = sum(overlap(texts[one], texts[other]) < 0.5 for one, other in unplanted)
    missed = Counter(kind for pair, kind in planted.items() if pair not in pairs)
    return {
        "recall": round(right / len(planted), 3),
        "strict precision": round(right / len(pairs), 3),
        "lenient precision": round(right / (right + unlike), 3),
        "unplanted pairs": len(unplanted),
        "missed": ", ".join(f"{kind} {count}" for kind, count in missed.most_common()),
    }


def corpora(data: Path, work: Path) -> Iterator[tuple[str, list[str], Planted]]:
    """The costs and the threshold were chosen on the first two. The last paragraphs and SST-2 are held out."""

    def column(name: str) -> list[str]:
        with (data / "classify" / name).open(newline="") as file:
            return [row["text"] for row in csv.DictReader(file)]

    paragraphs = distinct(wikipedia(data, work).read_text().splitlines(), PARAGRAPH_WORDS)
    yield "Wikipedia, first part (tuning)", *planting(paragraphs[:-99_000], EDITS, 1_000)
    yield "Banking77 test (tuning)", *planting(distinct(column("banking77-test.csv")), SHORT_EDITS, 300)
    yield "Wikipedia, last part", *planting(paragraphs[-99_000:], EDITS, 1_000)
    with lzma.open(data / "wiki-leads.jsonl.xz", "rt") as lines:
        yield "Wikipedia leads", *planting(distinct(json.loads(line)["text"] for line in lines), EDITS, 1_000)
    yield "SST-2 sentences", *planting(distinct(column("sst2-train.csv")), SHORT_EDITS, 500)
    messages = (data / "classify/sms-spam.tsv").read_text().splitlines()
    yield "SMS", *planting(distinct(line.partition("\t")[2] for line in messages), SHORT_EDITS, 500)


def awkward(paragraphs: list[str]) -> dict[str, list[str]]:
    chance = random.Random(0)
    names = [paragraph.split()[5] for paragraph in paragraphs]
    long = [" ".join(chance.choices(paragraphs, k=3_000))[:1_000_000] for _ in range(20)]
    return {
        "50,000 times Fine, and as many empty": ["Fine", ""] * 50_000,
        "50,000 receipts": [
            f"Your order {chance.randrange(10**8)} of ${chance.randrange(500)} has been sent to {chance.choice(names)}."
            for _ in range(50_000)
        ],
        "50,000 form letters": [f"Dear {chance.choice(names)} {n:x}x, {paragraphs[0]}" for n in range(50_000)],
        "20 texts of 1M characters, twice": long + [f"Again: {text[100:]}" for text in long],
    }


def under_footers(data: Path, paragraphs: list[str]) -> dict[str, list[str]]:
    """A footer should make no request redundant that is not so without it, and should hide no copy."""
    chance = random.Random(0)
    lines = (data / "classify/intents-train.jsonl").read_text().splitlines()
    requests = distinct(json.loads(line)["text"] for line in lines)
    long = [paragraph.split() for paragraph in paragraphs if len(paragraph.split()) >= 300]

    def footed(texts: list[str], words: int, footers: int) -> list[str]:
        return [f"{text}\n\n{' '.join(long[n % footers][:words])}" for n, text in enumerate(texts)]

    few = chance.sample([request for request in requests if len(request.split()) > 2], 300)
    copied = few + [edited(request, "typos", requests, chance) for request in few]
    letter = " ".join(long[0][:100])
    return {
        "300 requests alone": few,
        "300 requests under 3 footers of 80 words": footed(few, 80, 3),
        "300 requests under 100 footers of 80 words": footed(few, 80, 100),
        "All requests alone": requests,
        "All requests under a footer of 20 words": footed(requests, 20, 1),
        "All requests under a footer of 300 words": footed(requests, 300, 1),
        "300 requests and a copy of each with a typo, alone": copied,
        "The same under 3 footers of 80 words": footed(copied, 80, 3),
        "300 copies of a letter, with typos": [edited(letter, "typos", requests, chance) for _ in range(300)],
        "300 copies of a letter, signed by others": [f"{letter}\n\nSincerely,\nMember {n}" for n in range(300)],
    }


def ours(work: Path, texts: list[str]) -> tuple[list[list[int]], Row]:
    for stale in work.glob("duplicates.db*"):
        if stale.is_file():
            stale.unlink()
    file = work / "duplicates.jsonl"
    file.write_text("".join(json.dumps({"id": id, "text": text}) + "\n" for id, text in enumerate(texts)))
    command = (*WORDKIN, "serve", work / "defaults-wiki17m-100", "--store", work / "duplicates.db", "--no-access-log")
    with serving(*command) as (client, _):
        run(*WORDKIN, "add", "texts", file, "--id-column", "id", "--url", client.base_url)
    with serving(*command) as (client, pid):
        began = time.perf_counter()
        found = client.post(f"{PATH}/duplicates").raise_for_status().json()
        cost = {"seconds": round(time.perf_counter() - began, 1), "peak MB": memory_mb(pid)["VmHWM"]}
    return [list(map(int, group["ids"])) for group in found["groups"]], {"texts": found["documents"], **cost}


def peer(texts: list[str], threshold: float) -> tuple[list[list[int]], Row]:
    """MinHashLSH over word pairs. A candidate counts if its estimated Jaccard index reaches the threshold."""
    began, index, pairs = time.perf_counter(), MinHashLSH(threshold), []
    hashes = MinHash.bulk([pair.encode() for pair in word_pairs(text)] for text in texts)
    for at, one in enumerate(hashes):
        pairs += [[other, at] for other in index.query(one) if one.jaccard(hashes[other]) >= threshold]
        index.insert(at, one)
    return pairs, {"texts": len(texts), "seconds": round(time.perf_counter() - began, 1)}


if __name__ == "__main__":
    given, rows = arguments(f"{__doc__} Run training.py first.").parse_args(), []
    for name, texts, planted in corpora(given.data, given.work):
        for engine, (groups, cost) in {"wordkin": ours(given.work, texts), "datasketch": peer(texts, 0.6)}.items():
            rows.append({"corpus": name, "engine": engine} | cost | scores(groups, texts, planted))
    report("duplicates", rows)
    paragraphs, rows = distinct(wikipedia(given.data, given.work).read_text().splitlines(), PARAGRAPH_WORDS), []
    for name, texts in (under_footers(given.data, paragraphs) | awkward(paragraphs)).items():
        groups, cost = ours(given.work, texts)
        rows.append({"corpus": name} | cost | {"groups": len(groups), "redundant": sum(len(ids) - 1 for ids in groups)})
    report("duplicates-awkward", rows)
