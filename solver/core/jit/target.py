"""The processor and the numba settings that kernels are compiled for."""

import numba
from numba.core import codegen


def get_target_key() -> tuple[object, ...]:
    """Return everything besides the source that determines the machine code."""
    overrides = numba.config.CPU_NAME, numba.config.CPU_FEATURES, bool(numba.config.BOUNDSCHECK)
    return numba.__version__, codegen.ll.get_host_cpu_name(), codegen.get_host_cpu_features(), *overrides


def has_fma() -> bool:
    """Return whether the target has fused multiply-add, which only x86 processors can lack."""
    features = numba.config.CPU_FEATURES
    features = codegen.get_host_cpu_features() if features is None else features
    return "+fma" in features.split(",") or not codegen.ll.get_process_triple().startswith("x86")
