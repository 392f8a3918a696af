"""Setting the process up for JAX, before it starts."""

import contextlib
import ctypes
import os
import platform
import threading
from collections.abc import Iterator

import platformdirs

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8
_TRIM_SECONDS = 10
_MOST_CACHED_BYTES = 2**29


def give_jax(cores: int) -> None:
    os.environ.setdefault("PJRT_NPROC", str(cores))
    # Otherwise the steps that several threads ask for would take turns.
    os.environ.setdefault("JAX_CPU_ENABLE_ASYNC_DISPATCH", "0")
    # What was compiled is kept for the next run, if there is somewhere to keep it.
    with contextlib.suppress(OSError):
        (cache := platformdirs.user_cache_path("wordkin") / "jax").mkdir(parents=True, exist_ok=True)
        if os.access(cache, os.W_OK):
            os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache))
            os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(_MOST_CACHED_BYTES))


@contextlib.contextmanager
def reusing_memory() -> Iterator[None]:
    """Every step allocates its buffers anew. If glibc returns them to the system, page faults take a fifth of a run."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    for option, value in {_M_TRIM_THRESHOLD: 2**31 - 1, _M_MMAP_MAX: 0, _M_ARENA_MAX: 1}.items():
        libc.mallopt(option, value)
    done = threading.Event()

    def trim() -> None:
        """Small blocks that lodge between the buffers would otherwise make the heap grow by gigabytes."""
        while not done.wait(_TRIM_SECONDS):
            libc.malloc_trim(0)

    threading.Thread(target=trim, name="Trimming", daemon=True).start()
    try:
        yield
    finally:
        done.set()
        for option, value in {_M_TRIM_THRESHOLD: 64 << 20, _M_MMAP_MAX: 65_536}.items():
            libc.mallopt(option, value)
        libc.malloc_trim(0)
