"""The Play page: its routes, markup, styles and scripts."""
