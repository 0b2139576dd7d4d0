"""Spider in plain Python: positions, deals, notation and the referee."""
