"""Operators of the user's own. See docs/your-own-operator.md."""
