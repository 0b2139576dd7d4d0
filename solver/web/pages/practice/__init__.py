"""The Practice page: its routes, markup, styles and scripts."""
