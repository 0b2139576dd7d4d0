"""Worker pools that run chunks of deals, locally or on a cluster."""
