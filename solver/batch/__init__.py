"""Batch execution: deals are split into chunks and run on workers. No game's rules are defined here."""
