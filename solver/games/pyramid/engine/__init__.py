"""The bit-packed state and the move generator that all searches share."""
