"""The browser interface. It is independent of any one game, and stores finished games as ordinary runs."""
