"""Exercises built from mistakes in played games. They do not affect a player's record."""
