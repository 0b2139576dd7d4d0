"""Time and memory benchmarks, some against other programs. Run them on an idle machine."""
