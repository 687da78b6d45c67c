"""Scripts that repeat each figure in the docs."""
