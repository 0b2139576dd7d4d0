"""The perfect-information solver."""
