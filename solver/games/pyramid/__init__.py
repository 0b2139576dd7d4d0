"""Pyramid solitaire: rules, solver, players and environment kernel."""
