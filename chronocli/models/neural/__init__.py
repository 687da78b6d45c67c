"""The pretrained network, and what is learned from a file beside it."""
