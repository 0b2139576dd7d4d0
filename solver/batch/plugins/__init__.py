"""Custom players: loading, versioning, serializing and running a user's `Player` or `Judge`."""
