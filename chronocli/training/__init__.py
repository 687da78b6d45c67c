"""From readings to a trained model, and from synthetic series to the prior."""
