import pytest


@pytest.fixture
def place(postgres):
    return postgres.new_database()
