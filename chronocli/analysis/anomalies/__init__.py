"""Finds readings that are out of the ordinary, each judged by what came before it."""
