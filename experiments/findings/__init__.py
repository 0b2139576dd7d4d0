"""Scripts that measure the win rates in docs/findings.md."""
