"""Quantities read from networks."""
