"""Where the input contradicts how it is being read, the run stops. Each doubt has a file, named as it is."""
