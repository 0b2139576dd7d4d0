"""The Record page: its routes, markup, styles and scripts."""
