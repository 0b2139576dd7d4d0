"""Compatibility tests that use each release's features as a user's program would. Never delete them.

They import only public names, allow added keys and columns, and do not pin which moves a search finds.
"""
