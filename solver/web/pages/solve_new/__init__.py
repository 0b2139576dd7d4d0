"""The New Study page: its routes, markup, styles and scripts."""
