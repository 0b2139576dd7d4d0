"""Game-independent rendering of games and results as terminal text, JSON and HTML."""
