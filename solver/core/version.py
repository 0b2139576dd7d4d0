"""The package's version, which every row records."""

VERSION = "0.5.0"
