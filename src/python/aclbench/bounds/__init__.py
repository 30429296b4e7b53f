"""Carries an error bound through a reference.

`bounded`, `elementwise` and `reductions` hold the rules. `numpy_front` and `torch_front` apply them to the calls that
a reference makes.
"""
