"""The recipe of the prior: `python -m chronocli.training.prior` makes the shipped weights from made-up series alone."""
