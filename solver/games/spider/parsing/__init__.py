"""Validation of parsed deals of the Spider family, and their conversion to positions."""
