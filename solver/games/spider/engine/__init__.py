"""The compiled position representation and the move generator that all searches share."""
