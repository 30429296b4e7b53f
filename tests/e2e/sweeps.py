"""What the tests of sweeps and importers share."""

import re

import yaml


def lines_of(aclbench, *arguments):
    outcome = aclbench("list", *arguments)
    assert outcome.code == 0, outcome.err
    return outcome.out.splitlines()


def cases_of(aclbench, *arguments):
    return [yaml.load(line, yaml.CSafeLoader) for line in lines_of(aclbench, *arguments)]


def counts_of(aclbench, *arguments):
    """Each case's line with its count."""
    found = [re.match(r"(.*)  # id \w+, count (\d+)", line) for line in lines_of(aclbench, "--details", *arguments)]
    return {match[1]: int(match[2]) for match in found}


def ids_of(aclbench, *arguments):
    return [re.search(r"  # id (\w+)", line)[1] for line in lines_of(aclbench, "--details", *arguments)]


def write(aclbench, content, name="sweep.yaml"):
    path = aclbench.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def refusal(aclbench, *arguments):
    outcome = aclbench(*arguments)
    assert (outcome.code, outcome.out) == (2, ""), outcome.err
    return outcome.err
