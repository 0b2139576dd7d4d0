"""Parsers of user input: files, cards, deals, moves and seed lists."""
