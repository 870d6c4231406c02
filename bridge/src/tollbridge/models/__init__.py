"""Calling a model in any of the four wire formats."""
