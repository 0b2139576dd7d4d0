"""Building blocks for kernels: compilation and caching, bit operations, records and SIMD vectors.

Only this package uses numba's private interfaces. `test_numba_internals.py` fails if one of them changes.
"""
