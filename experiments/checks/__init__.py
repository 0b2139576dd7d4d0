"""Validation of verdicts, probabilities and grades, on more deals than the test suite has time for."""
