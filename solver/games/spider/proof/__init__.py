"""The exhaustive search and the relaxations: the only code that may report a position as unwinnable."""
