"""Most of a quick command's time goes on imports, so these tests hold each to the slow modules that it needs."""

import subprocess
import sys

import pytest

from wordkin_app.cli.main import COMMANDS

SLOW = {
    *("faiss", "fastapi", "filelock", "httpx2", "huggingface_hub", "jax", "joblib", "lxml", "matplotlib", "numba"),
    *("numpy", "onnxruntime", "openpyxl", "pandas", "pyarrow", "pydantic", "pydantic_settings", "rapidfuzz"),
    *("rich.console", "scipy", "sklearn", "sqlite3", "xopen"),
    *("wordkin.client", "wordkin.collections", "wordkin.formats.importing", "wordkin.layout", "wordkin.model"),
    *("wordkin.records.reader", "wordkin_app.server", "wordkin_trainer"),
}
A_MODEL = {"wordkin.model", "numpy", "pydantic", "faiss"}
WORDKIN = "from wordkin_app.__main__ import run; run()"


def slow_imports(code, *arguments):
    listing = "import atexit, sys; atexit.register(lambda: print('\\n', *sys.modules))"
    output = subprocess.check_output([sys.executable, "-c", f"{listing}; {code}", *map(str, arguments)], text=True)
    return SLOW.intersection(output.splitlines()[-1].split())


def test_the_package_imports_a_name_when_it_is_used(model_folder):
    assert slow_imports("import wordkin") == set()
    assert slow_imports("import wordkin; wordkin.load(sys.argv[1]).neighbors('sea')", model_folder) == A_MODEL


def test_help_imports_no_command():
    assert slow_imports(WORDKIN, "--help") == {"rich.console"}


def test_a_query_imports_only_the_model(model_folder):
    assert slow_imports(WORDKIN, "neighbors", model_folder, "sea") == A_MODEL


@pytest.mark.parametrize(
    ("name", "needed"),
    [
        ("add", {"pydantic_settings", "wordkin.client", "wordkin.collections", "wordkin.layout", "wordkin_app.server"}),
        ("train", {"scipy"}),
    ],
)
def test_a_command_begins_without_the_compiler_or_a_file_formats_library(name, needed):
    reading = {"rich.console", "sqlite3", "xopen", "wordkin.records.reader", "wordkin_trainer"}
    assert slow_imports(WORDKIN, name, "--help") <= needed | reading | A_MODEL - {"faiss"}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_help_begins_with_its_summary_and_shows_its_own_parameters(cli, name):
    shown = " ".join(cli(name, "--help").out.split())
    assert shown.count(COMMANDS[name].summary) == 1
    assert "Arguments" in shown or "--port" in shown


def test_a_docstring_adds_to_the_summary(cli):
    assert "WORDKIN_MAX_K" in cli("serve", "--help").out
    assert "WORDKIN_MAX_K" not in cli("--help").out


def test_a_slip_gets_a_suggestion(cli):
    assert "Did you mean 'neighbors'?" in cli("neighbours").err


def test_a_command_runs_after_the_end_of_the_options(cli, model_folder):
    assert len(cli("--", "neighbors", model_folder, "sea", "-k", 3).out.splitlines()) == 3


def test_the_help_of_train_goes_from_what_most_people_need_to_what_few_do(cli):
    shown = cli("train", "--help").out
    places = [shown.index(f"│ {flag} ") for flag in ("--out", "--teacher", "--text-column", "--dim", "--user-column")]
    assert places == sorted(places)
    assert shown.index("--x-max") > shown.index("--threads")
