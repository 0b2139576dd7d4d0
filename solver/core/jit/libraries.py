"""Numba's containers of LLVM code, changed so that each function is optimized and linked only once."""

from types import SimpleNamespace
from typing import Any, Self

from llvmlite import binding
from numba.core import codegen


class _Library(codegen.JITCodeLibrary):
    _shared_module: Any  # the result of `_get_module_for_linking`, or None

    def _optimize_functions(self, module: Any) -> None:
        """Only shrink the functions in `module`, since they are fully optimized after linking."""
        module.data_layout, pass_builder = self._codegen._data_layout, self._codegen._pass_builder()
        for function in module.functions:
            if not function.is_declaration:
                passes = binding.create_new_function_pass_manager()
                passes.add_sroa_pass()
                passes.add_instruction_combine_pass()
                passes.add_simplify_cfg_pass()
                passes.run(function, pass_builder)


class InternalLibrary(_Library):
    """The IR of one internal function. It has no machine code, since each kernel links a copy of it."""

    codegen = SimpleNamespace(set_env=lambda *_: None)  # numba would write to the missing machine code.

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _get_module_for_linking(self) -> Any:
        """Return a module with this function and all that it calls, which is needed only for a kernel."""
        if self._shared_module is None:
            module, libraries = self._final_module.clone(), [self]
            external_libraries: dict[Any, None] = {}  # an ordered set
            for library in libraries:
                for callee in library._linking_libraries:
                    if not isinstance(callee, InternalLibrary):
                        external_libraries[callee] = None
                    elif callee not in libraries:
                        module.link_in(callee._final_module, preserve=True)
                        libraries.append(callee)
            for library in external_libraries:  # last, since only the functions already called are copied
                module.link_in(library._get_module_for_linking(), preserve=True)
            for function in module.functions:
                if not function.is_declaration and function.linkage == binding.Linkage.external:
                    function.linkage = "linkonce_odr"
            self._shared_module = module
        return self._shared_module


class KernelLibrary(_Library):
    """The machine code of one kernel, and its IR for the compiled functions that call it."""

    _bitcode: bytes | None = None

    @classmethod
    def deserialize(cls, code_generator: Any, serialized_library: Any) -> Self:
        """Load the result of `serialize_using_object_code`. Unlike numba, parse its IR only on demand."""
        name, _, (object_code, bitcode) = serialized_library
        library = cls(code_generator, name)
        library._bitcode = bitcode
        library.enable_object_caching()
        library._set_compiled_object(object_code)
        library._finalize_final_module()
        return library

    def _optimize_final_module(self) -> None:
        """Hide the linked functions, so that LLVM may drop their unused arguments, often over a hundred."""
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr and not function.name.startswith("NRT_"):
                # The JIT would link other code to this altered copy, if it kept the function's name.
                function.linkage, function.name = "internal", f"{function.name}.local"
        super()._optimize_final_module()

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return self._codegen._engine.get_function_address(name)

    def _get_module_for_linking(self) -> Any:
        if self._bitcode and self._shared_module is None:
            self._shared_module = binding.parse_bitcode(self._bitcode)
        return super()._get_module_for_linking()
