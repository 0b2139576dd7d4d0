"""Numba's translation to LLVM IR, with shorter IR for the most frequent operations.

Numba copies an array's descriptor through the stack at every access, which is most of a kernel's IR. The
optimizer removes all of that, but only after the IR has been built, printed and parsed.
"""

import operator
from typing import Any

from llvmlite import ir as llvm_ir
from numba.core import cgutils, funcdesc, ir, lowering, typed_passes, types
from numba.core.compiler_machinery import register_pass
from numba.np import arrayobj

from solver.core.source_hash import hash_sources

_ALLOCATING_OPERATIONS = ("call", "binop", "inplace_binop", "unary", "build_list", "build_map", "build_set")

_operator_overloads: dict[tuple[Any, ...], tuple[Any, Any]] = {}


class _CompactLower(lowering.Lower):
    """Emits no debug information, and leaves every case that it does not shorten to numba."""

    def lower_inst(self, statement: Any) -> None:
        if isinstance(statement, ir.Assign):
            name = statement.target.name
            self.storevar(self.lower_assign(self.typeof(name), statement), name)
        elif self.context.enable_nrt or not isinstance(statement, ir.Del):
            super().lower_inst(statement)

    def alloca(self, name: str, variable_type: Any) -> Any:
        return cgutils.alloca_once(self.builder, self.context.get_value_type(variable_type), name=name)

    def lower_binop(self, result_type: Any, expression: Any, operation: Any) -> Any:
        signature = self.fndesc.calltypes[expression]
        is_scalar = all(isinstance(arg, types.Number | types.Boolean) for arg in signature.args)
        if not is_scalar or operation is operator.pow:  # numba unrolls a constant exponent
            return super().lower_binop(result_type, expression, operation)
        if (key := (operation, *signature.args)) not in _operator_overloads:
            typing_context = self.context.typing_context
            function_type = typing_context.resolve_value_type(operation)
            _operator_overloads[key] = (
                function_type,
                function_type.get_call_type(typing_context, signature.args, {}),
            )
        operands = tuple(map(self._cast_var, (expression.lhs, expression.rhs), signature.args, strict=True))
        result = self.context.get_function(*_operator_overloads[key])(self.builder, operands)
        return self.context.cast(self.builder, result, signature.return_type, result_type)

    def lower_expr(self, result_type: Any, expression: Any) -> Any:
        if expression.op == "getattr" and isinstance(result_type, types.NestedArray):
            owner_type = self.typeof(expression.value.name)
            if isinstance(owner_type, types.Record) and owner_type.typeof(expression.attr) == result_type:
                record = self.loadvar(expression.value.name)
                return self._emit_nested_array(result_type, record, owner_type.offset(expression.attr))
        return super().lower_expr(result_type, expression)

    def lower_getitem(self, result_type: Any, expression: Any, array: Any, index: Any, signature: Any) -> Any:
        if not _is_item_access(*signature.args):
            return super().lower_getitem(result_type, expression, array, index, signature)
        pointer = self._emit_item_pointer(array, index, *signature.args)
        item = arrayobj.load_item(self.context, self.builder, signature.args[0], pointer)
        return self.context.cast(self.builder, item, signature.return_type, result_type)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        array_type, index_type, value_type = signature.args
        if not _is_item_access(array_type, index_type):
            return super().lower_setitem(array, index, value, signature)
        pointer = self._emit_item_pointer(array, index, array_type, index_type)
        item = self.context.cast(
            self.builder, self._cast_var(value, value_type), value_type, array_type.dtype
        )
        return arrayobj.store_item(self.context, self.builder, array_type, item, pointer)

    def _emit_nested_array(self, array_type: Any, record: Any, offset: int) -> Any:
        """Emit the descriptor of the array at byte `offset` of `record`; only its address varies."""
        model = self.context.data_model_manager[array_type]
        constants = {
            "nitems": array_type.nitems,
            "itemsize": array_type.size,
            "shape": array_type.shape,
            "strides": array_type.strides,
        }
        descriptor = llvm_ir.Constant(model.get_value_type(), list(map(constants.get, model._fields)))
        data = cgutils.get_record_member(
            self.builder, record, offset, self.context.get_data_type(array_type.dtype)
        )
        return model.set(self.builder, descriptor, data, "data")

    def _emit_item_pointer(self, array: Any, index: Any, array_type: Any, index_type: Any) -> Any:
        """Emit the address of `array[index]`, with numba's wraparound and bounds check."""
        context, builder, model = self.context, self.builder, self.context.data_model_manager[array_type]
        descriptor, indices = self._cast_var(array, array_type), self._cast_var(index, index_type)
        if isinstance(array_type, types.NestedArray):
            shape = list(map(cgutils.intp_t, array_type.shape))
        else:
            shape = cgutils.unpack_tuple(builder, model.get(builder, descriptor, "shape"))
        if isinstance(index_type, types.BaseTuple):
            typed_indices = list(
                zip(index_type, cgutils.unpack_tuple(builder, indices, len(shape)), strict=True)
            )
        else:
            typed_indices = [(index_type, indices)]
        offset = None
        for axis, size in enumerate(shape):
            axis_index = arrayobj.fix_integer_index(context, builder, *typed_indices[axis], size)
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, axis_index, size, axis)
            offset = builder.add(builder.mul(offset, size), axis_index) if axis else axis_index
        return builder.gep(model.get(builder, descriptor, "data"), [offset])


def _is_item_access(array_type: Any, index_type: Any) -> bool:
    """Return whether the types are those of a C-contiguous array and an integer for each of its axes."""
    index_types = tuple(index_type) if isinstance(index_type, types.BaseTuple) else (index_type,)
    return (
        isinstance(array_type, types.Array)
        and array_type.layout == "C"
        and 0 < array_type.ndim == len(index_types)
        and all(isinstance(axis_type, types.Integer) for axis_type in index_types)
    )


@register_pass(mutates_CFG=True, analysis_only=False)
class EmitCompactIR(typed_passes.BaseNativeLowering):
    """Replaces numba's `NativeLowering`."""

    _name = "solver_emit_compact_ir"
    lowering_class = _CompactLower

    def run_pass(self, state: Any) -> bool:
        counts_references = state.flags.nrt and _may_allocate(state)
        state.targetctx = state.targetctx.subtarget(enable_nrt=counts_references, mangler=_mangle_name)
        return super().run_pass(state)


def _may_allocate(state: Any) -> bool:
    """Return whether the function needs reference counts. Its arguments and their views outlive the call."""
    value_types = {state.return_type}
    for block in state.func_ir.blocks.values():
        for statement in block.find_insts(ir.Assign):
            if isinstance(statement.value, ir.Expr) and statement.value.op in _ALLOCATING_OPERATIONS:
                value_types.add(state.typemap[statement.target.name])
    for operation, signature in state.calltypes.items():
        if signature and not (isinstance(operation, ir.Expr) and operation.op == "call"):
            value_types.update(signature.args[1:])  # An array as an index or as an assigned value is copied.
    return any(
        state.targetctx.data_model_manager[value_type].contains_nrt_meminfo() for value_type in value_types
    )


def _mangle_name(name: str, argument_types: Any, *, abi_tags: Any = (), uid: int | None = None) -> str:
    """Return a symbol with a hash of `argument_types`. Numba's own lists every field, in up to 15 KB."""
    signature_hash = hash_sources(repr((tuple(argument_types), tuple(abi_tags))).encode())
    return funcdesc.default_mangler(name, (), abi_tags=[f"h{signature_hash}"], uid=uid)
