"""Reads the manual's pages. docs/development/testing.md gives the forms in which they show commands and files."""

import dataclasses
import re

from conftest import ROOT

README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?:`(?P<file>[\w/-]+\.\w+)`:\n\n)?^```(?P<kind>\w*)\n(?P<text>.*?)^```$", re.M | re.S)


@dataclasses.dataclass
class File:
    name: str
    text: str


@dataclasses.dataclass
class Command:
    line: str
    shown: str = ""

    @property
    def status(self):
        return 1 if self.shown.startswith("FAIL") else 2 if self.shown.startswith("aclbench: ") else 0

    def is_borne_out_by(self, output):
        """Whether the output has each shown line as a whole line, in order."""
        lines = iter(output.splitlines())
        patterns = (".*".join(map(re.escape, shown.split("..."))) for shown in self.shown.splitlines())
        return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


def name_of(page):
    return str(page.relative_to(ROOT))


def prose_of(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)


def steps_in(text):
    for block in BLOCK.finditer(text):
        if block["kind"] == "sh":
            yield from map(Command, block["text"].replace("\\\n", "").splitlines())
        elif block["kind"] == "console":
            before, *entries = re.split(r"^\$ ", block["text"], flags=re.M)
            assert not before, f"output without a command: {before}"
            yield from (Command(*entry.split("\n", 1)) for entry in entries)
        elif block["file"]:
            yield File(block["file"], block["text"])


def commands_in(page):
    return [step for step in steps_in(page.read_text()) if isinstance(step, Command)]
