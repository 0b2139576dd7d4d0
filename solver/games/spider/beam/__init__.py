"""Beam search components: buffers, the heuristic and its weights, and frontier operations."""
