"""From readings to a trained model, and from made-up series to the prior."""
