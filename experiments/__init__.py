"""Scripts that produce the tables in results/. `python -m experiments` lists and runs them."""
