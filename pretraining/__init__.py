"""The recipe of the pretrained network. It is not part of the installed package."""
