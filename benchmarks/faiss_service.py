"""A peer of serving.py, written for speed: FAISS and orjson behind FastAPI. Usage: VECTORS.kv --port N.

Its index has lists of 4-bit codes, which on GloVe at this recall is quicker than HNSW or one scan of all the codes.
A query's `nprobe` is how many lists are searched, which serving.py chooses so that the recall is wordkin's.
No route leaves the event loop, which is quickest, though a heavy request then holds up all the others.
"""

import re
import sys

import faiss
import numpy as np
import orjson
import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from gensim.models import KeyedVectors
from scipy import sparse

K = 10
WORD = re.compile(r"\w+")

stored = KeyedVectors.load(sys.argv[1], mmap="r")
vectors, units = np.asarray(stored.vectors), np.asarray(stored.get_normed_vectors())
words, row_of = stored.index_to_key, stored.key_to_index
index = faiss.index_factory(units.shape[1], f"IVF1024,PQ{units.shape[1]}x4fs,RFlat", faiss.METRIC_INNER_PRODUCT)
index.train(units[::8])
index.add(units)
index.k_factor, lists = 20, faiss.extract_index_ivf(index)
faiss.omp_set_num_threads(1)
# Smooth inverse frequency, with frequencies from Zipf's law.
weights = (1e-3 / (1e-3 + 1 / (np.arange(1, len(words) + 1) * np.log(len(words))))).astype(np.float32)
app = FastAPI()


def as_json(content: object) -> Response:
    return Response(orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json")


def rows_of(*asked: str) -> list[int]:
    try:
        return [row_of[word] for word in asked]
    except KeyError:
        raise HTTPException(404, "Unknown word") from None


def nearest(query: np.ndarray, own: list[int], nprobe: int) -> Response:
    lists.nprobe = nprobe
    scores, rows = index.search(query[None] / np.linalg.norm(query), K + len(own))
    found = zip(rows[0].tolist(), scores[0].tolist(), strict=True)
    return as_json({"neighbors": [{"word": words[row], "score": score} for row, score in found if row not in own][:K]})


@app.get("/v1/vector")
async def vector(word: str):
    return as_json({"word": word, "vector": vectors[rows_of(word)[0]]})


@app.get("/v1/neighbors")
async def neighbors(word: str, nprobe: int):
    own = rows_of(word)
    return nearest(units[own[0]], own, nprobe)


@app.get("/v1/analogy")
async def analogy(a: str, b: str, c: str, nprobe: int):
    first, second, third = units[own := rows_of(a, b, c)]
    return nearest(second - first + third, own, nprobe)


@app.post("/v1/embeddings")
async def embeddings(request: Request):
    rows, starts = [], [0]
    for text in orjson.loads(await request.body())["input"]:
        rows += [row for row in map(row_of.get, WORD.findall(text.lower())) if row is not None]
        starts.append(len(rows))
    rows = np.array(rows, np.int32)
    sums = sparse.csr_array((weights[rows], rows, starts), (len(starts) - 1, len(words))) @ vectors
    faiss.normalize_L2(sums)
    return as_json({"data": [{"embedding": row} for row in sums]})


uvicorn.run(app, port=int(sys.argv[3]), access_log=False, log_level="warning")
