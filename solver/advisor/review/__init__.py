"""Game-independent review of a played game, which separates mistakes from luck."""
