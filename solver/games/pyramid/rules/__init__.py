"""Pyramid in plain Python: positions, notation and the referee."""
