"""The compiler passes for kernels and internal functions, which take about half the time of numba's."""

from typing import Any

from numba.core import compiler, typed_passes, untyped_passes
from numba.core.compiler_machinery import PassManager

from solver.core.jit.libraries import InternalLibrary, KernelLibrary
lazy from solver.core.jit.lowering import EmitCompactIR  # It imports much that a cached kernel does not need.
lazy from solver.core.jit.type_inference import InferTypes


class Pipeline(compiler.CompilerBase):
    """Omits the passes for closures, comprehensions, `with`, `literal_unroll` and array fusion."""

    def define_pipelines(self) -> list[Any]:
        state, manager = self.state, PassManager("nopython")
        library_class = InternalLibrary if state.flags.no_cpython_wrapper else KernelLibrary
        state.library = library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        for compiler_pass in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            untyped_passes.RewriteSemanticConstants,
            untyped_passes.DeadBranchPrune,
            untyped_passes.GenericRewrites,
            untyped_passes.RewriteDynamicRaises,
            untyped_passes.ReconstructSSA,
            untyped_passes.DeadBranchPrune,
            InferTypes,
            typed_passes.PreLowerStripPhis,
            typed_passes.InlineOverloads,
            typed_passes.IRLegalization,
            EmitCompactIR,
            typed_passes.NoPythonBackend,
        ):
            manager.add_pass(compiler_pass)
        manager.finalize()
        return [manager]
