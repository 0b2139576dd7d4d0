"""Interfaces and utilities shared by all games. No module here depends on the rules of one game."""
