"""Tests that the solver's compiler pipeline computes what Python computes."""

import sys

import numpy as np
import pytest
from numba import TypingError, njit

from solver.core.jit.helper_compiler import InternalFunction
from solver.core.jit.pipeline import Pipeline

RECORD = np.dtype([("flag", "u1"), ("row", "i2", 5), ("grid", "f4", (3, 4))], align=True)


def compile_kernel(function, **options):
    return njit(function, no_cfunc_wrapper=True, error_model="numpy", pipeline_class=Pipeline, **options)


def mix_items(records, cube, strided, index):
    record = records[index]
    record.row[index] += cube[index, np.uint8(1), -2] // 3 - strided[index] % 4
    cube[1, index, 0] = record.grid[index, -index] * 8
    return record.row[-1] + cube[0][index, 1] + record.grid[1][index] + len(record.grid) + record.row.size


def create_arguments():
    records = np.recarray(3, RECORD)
    records.flag, records.row, records.grid = 1, np.arange(15).reshape(3, 5), np.arange(36).reshape(3, 3, 4)
    return records, np.arange(-30, 30).reshape(3, 4, 5), np.arange(-9, 9)[::3]


def test_pipeline_indexes_arrays_as_numpy_does():
    kernel, actual, expected = compile_kernel(mix_items), create_arguments(), create_arguments()
    for index in range(-3, 3):
        assert kernel(*actual, index) == mix_items(*expected, index)
    assert all(map(np.array_equal, actual, expected, strict=True))
    assert "NRT_incref" not in kernel.inspect_llvm(kernel.signatures[0])


def test_pipeline_checks_bounds_on_each_axis():
    get_item = compile_kernel(lambda grid, row, column: grid[row, column], boundscheck=True)
    assert get_item(grid := np.arange(6).reshape(2, 3), -2, 2) == 2
    for indices in ((2, 0), (0, 3), (1, -4)):
        with pytest.raises(IndexError):
            get_item(grid, *indices)


def test_pipeline_counts_references_to_a_returned_view():
    items = np.arange(4)
    reference_count = sys.getrefcount(items)
    tail = compile_kernel(lambda items: items[1:])(items)
    assert tail.tolist() == [1, 2, 3] and sys.getrefcount(items) == reference_count + 1
    del tail
    assert sys.getrefcount(items) == reference_count


def test_pipeline_rejects_an_internal_function_that_returns_an_array():
    get_tail = InternalFunction(lambda items: items[1:])
    with pytest.raises(TypingError, match="expected no array"):
        compile_kernel(lambda items: get_tail(items)[0])(np.arange(4))


def test_kernel_does_not_shadow_internal_function_for_later_callers():
    mix_once = InternalFunction(mix_items, forceinline=True)

    @InternalFunction
    def mix(records, cube, strided, index):  # too large to be inlined
        total = mix_once(records, cube, strided, index) + mix_once(records, cube, strided, index - 1)
        return total + mix_once(records, cube, strided, index - 2) + mix_once(records, cube, strided, -index)

    def mix_repeatedly(records, cube, strided):
        return mix(records, cube, strided, strided[0] % 3) + mix(records, cube, strided, strided[1] % 3)

    kernel = compile_kernel(mix_repeatedly)
    expected = kernel(*create_arguments())
    library, (compiled,) = kernel.overloads[kernel.signatures[0]].library, mix.dispatcher.overloads.values()
    name = compiled.fndesc.llvm_func_name
    assert library.get_pointer_to_function(f"{name}.local"), "the function was inlined; expected a call"
    assert not library.get_pointer_to_function(name)
    assert njit(mix_repeatedly)(*create_arguments()) == expected
