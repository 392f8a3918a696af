"""A peer of serving.py: gensim behind FastAPI, written the plain way. Usage: VECTORS.kv --port N."""

import sys

import uvicorn
from fastapi import FastAPI, HTTPException
from gensim.models import KeyedVectors
from gensim.utils import simple_preprocess
from pydantic import BaseModel
from threadpoolctl import threadpool_limits

threadpool_limits(1)
vectors = KeyedVectors.load(sys.argv[1])
app = FastAPI()


class Texts(BaseModel):
    input: list[str]


def require(*words: str) -> None:
    if not all(word in vectors for word in words):
        raise HTTPException(404, "Unknown word")


@app.get("/v1/vector")
def vector(word: str):
    require(word)
    return {"word": word, "vector": vectors[word].tolist()}


@app.get("/v1/neighbors")
def neighbors(word: str):
    require(word)
    return {"neighbors": [{"word": found, "score": score} for found, score in vectors.most_similar(word)]}


@app.get("/v1/analogy")
def analogy(a: str, b: str, c: str):
    require(a, b, c)
    return {"neighbors": [{"word": found, "score": score} for found, score in vectors.most_similar([b, c], [a])]}


@app.post("/v1/embeddings")
def embeddings(body: Texts):
    return {"data": [{"embedding": vectors.get_mean_vector(simple_preprocess(text)).tolist()} for text in body.input]}


uvicorn.run(app, port=int(sys.argv[3]), access_log=False, log_level="warning")
