"""Studies: the external games that a player enters on the Solve page. They do not affect a record."""
