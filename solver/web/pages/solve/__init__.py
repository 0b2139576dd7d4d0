"""The Solve page: its routes, markup, styles and scripts."""
