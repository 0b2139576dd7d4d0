"""The built-in players, which see only the cards that have been revealed to them."""
