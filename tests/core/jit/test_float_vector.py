import numpy as np
import pytest
from numba import njit

from solver.core.jit import float_vector, target
from solver.core.jit.float_vector import LANES, load_row, multiply_add, store_row


def run_multiply_add(left, right, addend):
    """Compile and run `multiply_add`, and return its result and LLVM IR."""

    @njit
    def compute_rows(left, right, addend, out):
        for row in range(len(out)):
            store_row(
                out, row, multiply_add(load_row(left, row), load_row(right, row), load_row(addend, row))
            )

    compute_rows(left, right, addend, out := np.empty_like(left))
    return out, "".join(compute_rows.inspect_llvm().values())


def test_multiply_add_emulation_matches_fma_bits(monkeypatch):
    left, right, addend = np.random.default_rng(0).normal(size=(3, 2000, LANES)).astype(np.float32)
    addend[:500] *= 1e-9
    # Almost halfway between two floats. A sum in doubles loses the offset, so double rounding would fail.
    left[0] = right[0] = 1 + 2.0**-12
    addend[0] = np.resize([2.0**-70, -(2.0**-70)], LANES)
    monkeypatch.setattr(float_vector, "has_fma", lambda: True)
    expected, code = run_multiply_add(left, right, addend)
    assert "llvm.fma" in code and (expected != np.float32(np.float64(left) * right + addend)).any()
    monkeypatch.setattr(float_vector, "has_fma", lambda: False)
    actual, code = run_multiply_add(left, right, addend)
    assert "llvm.fma" not in code and np.array_equal(actual, expected)


@pytest.mark.parametrize(
    ("features", "expected"), [("+avx2,+fma", True), ("+avx,-fma,+fma4", False), ("", False)]
)
def test_has_fma_reads_x86_features(monkeypatch, features, expected):
    monkeypatch.setattr("numba.config.CPU_FEATURES", features)
    monkeypatch.setattr(target.codegen.ll, "get_process_triple", lambda: "x86_64-unknown-linux-gnu")
    assert target.has_fma() == expected
