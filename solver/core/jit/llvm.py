"""Utilities for intrinsics, which emit LLVM IR."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

copy_bytes, declare_function = cgutils.raw_memcpy, cgutils.get_or_insert_function


class VectorType(types.Type):
    """A numba type whose values are the LLVM vector `llvm_type`, held in registers."""

    def __init__(self, name: str, llvm_type: ir.VectorType) -> None:
        super().__init__(name)
        self.llvm_type = llvm_type


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector_type: VectorType) -> None:
        super().__init__(manager, vector_type, vector_type.llvm_type)
