"""Generated requests, valid and not, against every route in the OpenAPI schema."""

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks
from schemathesis.specs.openapi import checks as conformance

from wordkin_app.server.app import create_app
from wordkin_app.server.settings import ServerSettings

PATHS = create_app(ServerSettings(no_auth=True)).openapi()["paths"]
CHECKS = [
    checks.not_a_server_error,
    conformance.status_code_conformance,
    conformance.content_type_conformance,
    conformance.response_headers_conformance,
    conformance.response_schema_conformance,
]


@pytest.fixture(scope="module")
def url(serving, publish, model, documents, classifier, tagger, elmo, languages, tmp_path_factory):
    """With the names and the words that the examples use, so that requests get past the look-ups."""
    folder = tmp_path_factory.mktemp("schema")
    words = ["congress", "freedom", "army", "soldiers", "navy", "war", "cost", "health", "sea", "0"]
    demo = publish(folder / "demo", words, model.lexicon.vectors.units[: len(words)])
    folders = [one.stored.folder for one in (demo, classifier, tagger, elmo, *languages[1:])]
    # A map of four words starts no t-SNE.
    with serving(*folders, max_text_characters=2_000, max_batch=50, map_words=4, access_log=False) as served:
        served.server.create("speeches").upsert([*documents, {"id": "0", "text": "the cost of health"}])
        yield served.url


@pytest.fixture(scope="module")
def api(url):
    return schemathesis.openapi.from_url(f"{url}/openapi.json")


@pytest.fixture(scope="module")
def session():
    with requests.Session() as session:
        session.trust_env = False
        yield session


@pytest.mark.parametrize(("path", "method"), [(path, method) for path, methods in PATHS.items() for method in methods])
def test_no_request_fails_the_server_or_gets_an_answer_outside_the_schema(api, session, path, method):
    @settings(max_examples=20, suppress_health_check=list(HealthCheck))
    @given(st.one_of(api[path][method].as_strategy(mode) for mode in modes(PATHS[path][method])))
    def check(case):
        case.call_and_validate(checks=CHECKS, session=session)
        if path.startswith("/v1/collections/{name}/"):
            case.path_parameters = case.path_parameters | {"name": "speeches"}
            case.call_and_validate(checks=CHECKS, session=session)

    check()


def modes(operation):
    """A route that takes nothing cannot be asked wrongly."""
    takes_input = operation.keys() & {"parameters", "requestBody"}
    return list(GenerationMode) if takes_input else [GenerationMode.POSITIVE]
