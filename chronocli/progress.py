"""How long work tells its caller how far it has come."""

from collections.abc import Callable

Progress = Callable[[float], None]  # called with the share of the work that is done
