"""The cache of compiled kernels, in a copy of the package's own mechanism."""

import os
import shutil
import subprocess
import sys

import numba
import numpy as np
import pytest

from unbubble.runtime import kernel_cache, kernels

_KERNEL = "from unbubble.runtime.kernels import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"


@pytest.fixture
def package(tmp_path):
    (tmp_path / "unbubble" / "runtime").mkdir(parents=True)
    for module in (kernels, kernel_cache):
        shutil.copy(module.__file__, tmp_path / "unbubble" / "runtime")
    (tmp_path / "unbubble" / "__init__.py").touch()
    return tmp_path / "unbubble"


def result_and_cache_hits(package, **variables):
    code = "from unbubble.top import top; print(top(), sum(top.stats.cache_hits.values()))"
    inherited = {name: x for name, x in os.environ.items() if not name.startswith("NUMBA_")}
    command = [sys.executable, "-B", "-c", code]
    return subprocess.check_output(command, cwd=package.parent, env=inherited | variables).split()


def test_a_change_two_files_away_compiles_a_kernel_again(package):
    (package / "top.py").write_text(_KERNEL.format("from unbubble import mid", "top", "mid.mid()"))
    (package / "mid.py").write_text(_KERNEL.format("from unbubble.low import low", "mid", "low()"))
    for value, hits in ((b"1", b"0"), (b"1", b"1"), (b"2", b"0")):
        (package / "low.py").write_text(_KERNEL.format("", "low", int(value)))
        assert result_and_cache_hits(package) == [value, hits]


def test_kernels_shipped_for_a_family_of_processors_load_where_nothing_can_be_written(package):
    (package / "top.py").write_text(_KERNEL.format("", "top", 7))
    assert result_and_cache_hits(package, NUMBA_CPU_NAME="generic") == [b"7", b"0"]
    # No folder can be made inside a file, even by root. numba is left no other to try.
    nowhere = {
        "NUMBA_CACHE_DIR": str(package / "top.py" / "cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    assert result_and_cache_hits(package, **nowhere) == [b"7", b"1"]
    (package / "top.py").write_text(_KERNEL.format("", "top", 8))
    assert result_and_cache_hits(package, **nowhere) == [b"8", b"0"]


def test_a_cache_that_names_a_module_since_moved_is_passed_over(package):
    for module in ("old", "new"):
        home = package / f"{module}.py"
        home.write_text("from typing import NamedTuple\nclass Row(NamedTuple):\n    size: int\n")
        top = _KERNEL.format(f"from unbubble.{module} import Row", "top", "row.size")
        (package / "top.py").write_text(top.replace("top()", "top(row)"))
        code = "from unbubble.top import Row, top; print(top(Row(7)))"
        assert (
            subprocess.check_output([sys.executable, "-B", "-c", code], cwd=package.parent)
            == b"7\n"
        )
        home.unlink()


def test_a_programs_own_numba_functions_share_what_a_kernel_compiled():
    def total(values):
        return np.ones(3, np.int8).cumsum()[-1] + values[0]

    ours = kernels.kernel(total)
    ours._cache = numba.core.caching.NullCache()
    assert ours(np.ones(1)) == numba.njit(total, nogil=True, error_model="numpy")(np.ones(1)) == 4
