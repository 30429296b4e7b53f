"""Kernels in Python: how they are declared, and how a worker calls them."""
