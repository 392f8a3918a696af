import asyncio
import json

import httpx2
from hypothesis import given
from hypothesis import strategies as st

from wordkin_app.server import middleware

JSON = {"content-type": "application/json"}
texts = st.text('\\"[]{},é', max_size=5)
values = st.recursive(
    texts | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=20
)


def depth(value):
    parts = value.values() if isinstance(value, dict) else value
    return 1 + max(map(depth, parts), default=0) if isinstance(value, list | dict) else 0


@given(values)
def test_depth_is_found_without_parsing(value):
    assert middleware.json_shape(json.dumps(value, ensure_ascii=False).encode())[0] == depth(value)


def test_millions_of_empty_objects_are_refused_unparsed(client):
    response = client.post("/v1/vectors", content=b'{"words": [%s{}]}' % (b"{}," * 2_000_000), headers=JSON)
    assert response.status_code == 413
    assert "JSON values" in response.text


def test_stalled_uploads_are_bounded_and_then_cut_off(connect, monkeypatch):
    monkeypatch.setattr(middleware, "SILENCE_SECONDS", 0.3)

    async def stalling():
        yield b" " * 20_000
        await asyncio.sleep(60)

    async def upload_many(app):
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://localhost") as client:
            uploads = (client.post("/v1/vectors", content=stalling(), headers=JSON) for _ in range(11))
            return sorted(response.status_code for response in await asyncio.gather(*uploads))

    with connect(max_body_bytes=20_000) as client:
        for _ in range(2):
            assert client.portal.call(upload_many, client.app) == [408] * 8 + [503] * 3
