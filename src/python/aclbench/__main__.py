"""`python -m aclbench` is the `aclbench` command."""

from .command import main

main()
