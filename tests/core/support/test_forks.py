"""The programs, and what they assert, are in `fixtures/forking.py`."""

import os
import subprocess
import sys

import pytest
from fixtures import forking

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="This system does not fork.")


def run(program, *arguments, **environment):
    # From Python 3.12 on, a process with threads is warned whenever it forks.
    command = [sys.executable, "-W", "ignore::DeprecationWarning", forking.__file__, program.__name__, *arguments]
    ended = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (0, ""), ended.stderr


@pytest.fixture(params=["sqlite", "postgres", "server"])
def place(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database()
    return request.getfixturevalue("served_here").url if request.param == "server" else tmp_path / "store.db"


def test_children_lose_no_write_and_get_their_own_answers(place, model_folder):
    run(forking.children_share_a_store, place, model_folder)


def test_a_child_writes_on_after_its_parent_has_closed(tmp_path, model_folder):
    run(forking.a_child_writes_on_after_its_parent_has_closed, tmp_path / "store.db", model_folder)


def test_a_child_leaves_its_parents_session_open(postgres):
    run(forking.a_child_leaves_its_parents_session_open, postgres.new_database())


def test_a_temporary_store_goes_with_its_maker_alone(tmp_path, model_folder):
    run(forking.a_temporary_store_goes_with_its_maker_alone, model_folder, TMPDIR=str(tmp_path))


def test_a_child_needs_none_of_its_parents_threads():
    run(forking.a_child_needs_none_of_its_parents_threads)


def test_a_child_can_work_out_what_a_thread_was_working_out():
    run(forking.a_child_can_work_out_what_a_thread_was_working_out)


def test_a_child_embeds_much_text_while_its_parent_compiles(model_folder):
    run(forking.a_child_embeds_much_text_while_its_parent_compiles, model_folder)


def test_a_fork_waits_for_work_even_if_that_needs_more_work():
    run(forking.a_fork_waits_for_work_even_if_that_needs_more_work)
