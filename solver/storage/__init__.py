"""Persistent data: result rows, the parquet directories (runs) that hold them, and users' game state."""
