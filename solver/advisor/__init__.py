"""Game-independent analysis of positions: hints, winnability and reviews."""
