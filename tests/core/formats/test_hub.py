import pytest
from fixtures.hub import repositories
from huggingface_hub import constants

from wordkin import InputError
from wordkin.formats.hub import model_files, model_folder

FILES = {"config.json": b"{}", "modeling.py": b"raise SystemExit", "onnx/model.onnx": b"graph"}


repository = repositories({"owner/model": FILES})


def test_a_folder_is_taken_as_it_is(tmp_path):
    (tmp_path / "onnx").mkdir()
    (tmp_path / "onnx/model.onnx").touch()
    assert model_folder(str(tmp_path), []) == tmp_path
    assert model_files(str(tmp_path)) == ["onnx/model.onnx"]


def test_only_what_is_asked_for_is_downloaded_and_in_silence(hub, capfd, caplog):
    hub(repository)
    assert model_files("owner/model") == list(FILES)
    assert [file.name for file in model_folder("owner/model", ["*.json"]).iterdir()] == ["config.json"]
    assert (model_folder("owner/model", ["*.onnx"]) / "onnx/model.onnx").read_bytes() == b"graph"
    assert capfd.readouterr() == ("", "")
    assert not caplog.records


def test_a_cached_model_needs_no_network(hub):
    hub(repository)
    folder, requests = model_folder("owner/model", ["*.json"]), []
    hub(lambda request: requests.append(request) or (500, b"", {}))
    assert model_folder("owner/model", ["*.json"]) == folder
    assert model_files("owner/model") == list(FILES)
    assert not requests


@pytest.mark.parametrize("find", [model_files, lambda name: model_folder(name, ["*.json"])])
@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((None, b"", {}), "cannot be reached.*hf download owner/model --local-dir"),
        ((503, b"", {}), r"cannot be reached \(HTTP 503\)"),
        ((200, b"<html>Sign in to this network</html>", {}), "cannot be reached"),
        ((404, b"", {"X-Error-Code": "RepoNotFound"}), "no folder owner/model, and Hugging Face has no such model"),
        ((403, b"", {}), "HTTP 403"),
        ((403, b"", {"X-Error-Code": "GatedRepo"}), "gated.*HF_TOKEN"),
    ],
)
def test_a_failure_says_what_to_do(hub, find, answer, message):
    hub(lambda _: answer)
    with pytest.raises(InputError, match=message):
        find("owner/model")


def test_gated_files_in_an_open_listing_say_so(hub):
    gated = (403, b"", {"X-Error-Code": "GatedRepo"})
    hub(lambda request: gated if "/resolve/" in request.path else repository(request))
    with pytest.raises(InputError, match="gated"):
        model_folder("owner/model", ["*.json"])


def test_offline_mode_is_named(hub, monkeypatch):
    hub(repository)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="HF_HUB_OFFLINE is set"):
        model_folder("owner/model", ["*.json"])


def test_a_cache_that_cannot_be_written_is_named(hub, tmp_path):
    hub(repository)
    (tmp_path / "cache").write_text("in the way")
    with pytest.raises(InputError, match="Set HF_HOME"):
        model_folder("owner/model", ["*.json"])


@pytest.mark.parametrize("given", ["", "model", "./missing/folder", "owner/a..b"])
def test_what_is_neither_a_folder_nor_a_name_is_refused(hub, given):
    hub(repository)
    with pytest.raises(InputError, match="neither a folder nor"):
        model_folder(given, [])
