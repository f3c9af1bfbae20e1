"""The cache of compiled kernels, in a copy of the package's own mechanism."""

import shutil
import subprocess
import sys

from unbubble.runtime import kernels

_KERNEL = "from unbubble.runtime.kernels import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"


def test_a_change_two_files_away_compiles_a_kernel_again(tmp_path):
    package = tmp_path / "unbubble"
    (package / "runtime").mkdir(parents=True)
    shutil.copy(kernels.__file__, package / "runtime")
    (package / "__init__.py").touch()
    (package / "top.py").write_text(_KERNEL.format("from unbubble import mid", "top", "mid.mid()"))
    (package / "mid.py").write_text(_KERNEL.format("from unbubble.low import low", "mid", "low()"))

    def result_and_cache_hits(value):
        (package / "low.py").write_text(_KERNEL.format("", "low", value))
        code = "from unbubble.top import top; print(top(), sum(top.stats.cache_hits.values()))"
        return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path).split()

    assert result_and_cache_hits(1) == [b"1", b"0"]
    assert result_and_cache_hits(1) == [b"1", b"1"]
    assert result_and_cache_hits(2) == [b"2", b"0"]


def test_a_cache_that_names_a_module_since_moved_is_passed_over(tmp_path):
    package = tmp_path / "unbubble"
    (package / "runtime").mkdir(parents=True)
    shutil.copy(kernels.__file__, package / "runtime")
    (package / "__init__.py").touch()
    for module in ("old", "new"):
        home = package / f"{module}.py"
        home.write_text("from typing import NamedTuple\nclass Row(NamedTuple):\n    size: int\n")
        top = _KERNEL.format(f"from unbubble.{module} import Row", "top", "row.size")
        (package / "top.py").write_text(top.replace("top()", "top(row)"))
        code = "from unbubble.top import Row, top; print(top(Row(7)))"
        assert subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path) == b"7\n"
        home.unlink()
