"""`solve import`: conversion of games that a person played elsewhere into a run."""
