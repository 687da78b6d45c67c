"""From readings and queries to arrays: patches, look-backs and candidates."""
