import pytest
from fixtures.teachers import MockTeacher, mock_server


@pytest.fixture
def remote():
    with mock_server(teacher := MockTeacher()) as url:
        teacher.url = f"{url}/v1"
        yield teacher


@pytest.fixture(scope="session")
def lines(text):
    """About 400 different lines, which take a teacher at a URL four requests. One word occurs only once."""
    return [*text.splitlines()[:760], "the zyxqua river"]


@pytest.fixture
def corpus(tmp_path, lines):
    (file := tmp_path / "text.txt").write_text("\n".join(lines) + "\n", "utf-8")
    return file


@pytest.fixture
def out(tmp_path):
    return tmp_path / "model"
