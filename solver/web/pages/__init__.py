"""The server's pages. Each page's markup, styles and scripts are in the same directory as its routes."""
