"""Operators of the user's own. See docs/reference/python-operators.md."""
