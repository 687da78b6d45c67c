"""Queries beyond one reading: totals, chances and crossings, from sample paths."""
