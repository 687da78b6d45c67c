"""From arrays to quantiles: encodings, the MLP, the readers, the head and the prior."""
