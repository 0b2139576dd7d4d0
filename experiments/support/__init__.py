"""Helpers shared by several experiments. No module here is a command."""
