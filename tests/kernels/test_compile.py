"""The compile cache, on a copy of the package's own way to compile."""

import shutil
import subprocess
import sys

from deap_fs.kernels import _compile

CALLEE = "from loops._compile import kernel\n@kernel\ndef inner():\n    return {}\n"
CALLER = "from loops.callee import *\n@kernel\ndef outer():\n    return inner()\n"


def test_an_edited_callee_and_a_cache_file_that_was_cut_off_are_compiled_again(tmp_path):
    folder = tmp_path / "loops"
    folder.mkdir()
    shutil.copy(_compile.__file__, folder)
    (folder / "caller.py").write_text(CALLER)

    def result_with(value):
        (folder / "callee.py").write_text(CALLEE.format(value))
        code = "from loops.caller import outer; print(outer())"
        return int(subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path))

    assert [result_with(1), result_with(2)] == [1, 2]
    cached = list(folder.rglob("*.nbi"))
    assert cached
    for path in cached:
        path.write_bytes(path.read_bytes()[:20])
    assert result_with(2) == 2
