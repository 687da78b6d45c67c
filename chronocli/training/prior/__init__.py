"""The recipe of the pretrained network."""
