"""Tests of the private numba interfaces that `solver.core.jit` depends on."""

import re
import subprocess
import sys

import numba
import numpy as np
from numba import njit

from solver.core.jit.helper_compiler import InternalFunction
from solver.core.jit.kernel_compiler import compile_cached
from tests.cli_helpers import ROOT

INTERFACE_CHANGED_MESSAGE = (
    f"numba {numba.__version__} has changed a private interface: update solver/core/jit/"
)


def return_seven():
    return 7


def test_compile_cached_uses_cache_directory(tmp_path):
    assert compile_cached(tmp_path, return_seven)() == 7 and list(tmp_path.rglob("*.kernel")), (
        INTERFACE_CHANGED_MESSAGE
    )
    reloaded = compile_cached(tmp_path, return_seven)
    assert reloaded() == 7 and reloaded.stats.cache_hits, INTERFACE_CHANGED_MESSAGE


def test_cached_kernels_run_without_loading_the_compiler():
    program = "import sys, solver; solver.Board('pyramid', seed=1).solve(); print(*sys.modules)"
    for _ in range(2):  # the first may have to compile
        loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "numba" in loaded and "numba.np.arraymath" not in loaded, INTERFACE_CHANGED_MESSAGE


def test_internal_function_widens_integers_and_omits_reference_counts():
    get_item = InternalFunction(lambda items, index: items[index])
    assert njit(lambda items: get_item(items, 0) + get_item(items, np.uint8(1)))(np.array([3, 4])) == 7
    (compiled,) = get_item.dispatcher.overloads.values()
    code = compiled.library.get_llvm_str()
    assert "NRT_incref" not in code and "cpython" not in code, INTERFACE_CHANGED_MESSAGE
    assert not compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name), (
        INTERFACE_CHANGED_MESSAGE
    )


def test_numba_core_is_imported_only_by_jit_package():
    sources = [*(ROOT / "solver").rglob("*.py"), *(ROOT / "experiments").rglob("*.py")]
    directories = {path.parent for path in sources if re.search(r"numba\.core", path.read_text("utf-8"))}
    assert directories == {ROOT / "solver" / "core" / "jit"}
