import re
import sys
import tomllib

import pytest

from wordkin import WordkinError
from wordkin.support.lazy import EXTRAS, require


def test_the_extras_are_those_of_the_project_and_the_tests_get_them_all(pytestconfig):
    project = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text(encoding="utf-8"))
    declared = project["project"]["optional-dependencies"]
    assert {
        extra: tuple(re.match(r"\w+", line.replace("-", "_"))[0] for line in lines) for extra, lines in declared.items()
    } == EXTRAS
    assert f"wordkin[{','.join(declared)}]" in project["dependency-groups"]["dev"]


@pytest.mark.parametrize(
    ("module", "packages", "command"),
    [
        ("h5py", None, 'pip install ".[elmo]" (or with uv: uv sync --inexact --extra elmo)'),
        ("pyarrow.parquet", None, 'pip install ".[parquet]"'),
        ("pycrfsuite", "python-crfsuite", "pip install python-crfsuite"),
    ],
)
def test_a_missing_module_names_the_command_that_installs_its_feature(monkeypatch, module, packages, command):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(WordkinError, match=re.escape(command)):
        require(module, "This", packages)
