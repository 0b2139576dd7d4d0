"""Numba's type inference, with a cache of the calls that it has resolved."""

from typing import Any

from numba.core import errors, typeinfer, types
from numba.core.compiler_machinery import FunctionPass, register_pass

_CACHED_ARGUMENT_TYPES = (
    types.Number,
    types.Boolean,
    types.Record,
    types.Array,
    types.BaseTuple,
    types.RangeType,
    types.RangeIteratorType,
)

_signatures: dict[tuple[Any, ...], Any] = {}


class _CachingInferer(typeinfer.TypeInferer):
    """Resolves each call once per process, where numba tries every overload again in each iteration."""

    def resolve_call(self, function_type: Any, args: Any, keywords: Any) -> Any:
        if (
            keywords
            or not isinstance(function_type, types.Function | types.Dispatcher)
            or not all(isinstance(arg, _CACHED_ARGUMENT_TYPES) for arg in args)
        ):
            return super().resolve_call(function_type, args, keywords)
        if (key := (function_type, *args)) not in _signatures:
            _signatures[key] = super().resolve_call(function_type, args, keywords)
        return _signatures[key]


@register_pass(mutates_CFG=True, analysis_only=False)
class InferTypes(FunctionPass):
    """Replaces numba's `NopythonTypeInference`."""

    _name = "solver_infer_types"

    def __init__(self) -> None:  # abstract in the base class
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        context, warnings = state.typingctx, errors.WarningsFixer(errors.NumbaWarning)
        inferer = _CachingInferer(context, state.func_ir, warnings)
        with context.callstack.register(state.targetctx.target, inferer, state.func_id, state.args), warnings:
            for index, name in enumerate(state.func_ir.arg_names):
                inferer.seed_argument(name, index, state.args[index])
            inferer.build_constraint()
            inferer.propagate()
            state.typemap, state.return_type, state.calltypes = inferer.unify()
        if isinstance(state.return_type, types.Array) and not state.flags.nrt:
            raise errors.NumbaTypeError(  # The caller would release a reference that nothing acquired.
                f"internal function {state.func_id.func_name} returns {state.return_type}; expected no array"
            )
        return True
