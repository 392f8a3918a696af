import subprocess
import sys

import psutil

from wordkin.support.cores import in_processes

PARENT = """
import os, sys
from wordkin.support.cores import in_processes

first, second = (set(in_processes(lambda _: os.getpid(), range(50), 2)) for _ in range(2))
print(os.getpid() not in first and len(first | second) <= 2, flush=True)
sys.stdin.read()
"""


def test_one_process_is_this_one():
    assert in_processes(lambda _: psutil.Process().pid, [0], 1) == [psutil.Process().pid]


def test_children_serve_several_calls_and_end_when_their_parent_is_killed():
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", PARENT], stdin=pipe, stdout=pipe, text=True) as parent:
        assert parent.stdout.readline() == "True\n"
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
        try:
            # The output ends only once no child holds it open.
            parent.communicate(timeout=60)
        except subprocess.TimeoutExpired:
            for child in children:
                child.kill()
            raise
