import errno
import os
import subprocess
import sys

from numba.core import config
from numba.core.caching import CacheImpl, IndexDataCacheFile

from wordkin_trainer import kernels


def _double(x):
    return 2 * x


def test_compiles_where_no_folder_is_writable(monkeypatch):
    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    compiled = kernels.kernel(_double)
    assert (compiled(4), compiled.stats.cache_path) == (8, None)


def test_a_change_to_another_file_compiles_anew(tmp_path, monkeypatch):
    def cache_hits():
        kernels._source_digest.cache_clear()
        namespace = {"__name__": __name__}
        exec(compile(source.read_text(), source, "exec"), namespace)
        compiled = kernels.kernel(namespace["one"])
        assert compiled() == 1
        return len(compiled.stats.cache_hits)

    (source := tmp_path / "loop.py").write_text("def one(): return 1")
    monkeypatch.setattr(kernels, "__file__", str(tmp_path / "kernels.py"))
    assert [cache_hits(), cache_hits()] == [0, 1]
    (tmp_path / "part.py").write_text("changed = True")
    assert cache_hits() == 0
    kernels._source_digest.cache_clear()


def test_a_cached_kernel_runs_without_the_compiler_being_readied(tmp_path):
    (script := tmp_path / "loop.py").write_text(
        "import sys\n"
        "from wordkin_trainer.kernels import kernel\n"
        "print(kernel(lambda x: x + 1)(2), 'numba.np.arraymath' in sys.modules)"
    )
    said = [subprocess.check_output([sys.executable, script], text=True).strip() for _ in range(2)]
    assert said == ["3 True", "3 False"]


def test_a_full_disk_or_a_file_cut_short_only_means_compiling_again(tmp_path, monkeypatch):
    def run(answer):
        (source := tmp_path / "loop.py").write_text(f"def one(): return {answer}")
        os.utime(source, (answer, answer))
        exec(compile(source.read_text(), source, "exec"), namespace := {"__name__": __name__})
        return kernels.kernel(namespace["one"])()

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(config, "CACHE_DIR", "")
    assert run(1) == 1
    with monkeypatch.context() as patch:
        patch.setattr(IndexDataCacheFile, "_save_data", full)
        assert run(22) == 22
    # The code that gave 1 is still on the disk, under the same name.
    assert run(22) == 22
    [index] = tmp_path.rglob("*.nbi")
    index.write_bytes(b"")
    assert run(22) == 22
