"""Stages that forecast a series from others: its cohort, its older siblings, and neighbours with newer readings."""
