import pytest
from fixtures.teachers import MockTeacher, mock_server


@pytest.fixture
def remote():
    with mock_server(teacher := MockTeacher()) as url:
        teacher.url = f"{url}/v1"
        yield teacher


@pytest.fixture
def corpus(tmp_path, text):
    """About 400 different lines, which take a teacher at a URL four requests. One word occurs only once."""
    (file := tmp_path / "text.txt").write_text("".join(text.splitlines(True)[:760]) + "the zyxqua river\n", "utf-8")
    return file


@pytest.fixture
def out(tmp_path):
    return tmp_path / "model"
