"""From readings and questions to arrays: patches, look-backs and candidates."""
