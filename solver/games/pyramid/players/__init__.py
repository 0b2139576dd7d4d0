"""The built-in players, which use only the cards that they have seen."""
