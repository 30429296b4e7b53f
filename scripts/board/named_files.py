"""Finds the files that a command needs: those that it names, and those that they name in turn.

It knows no file's grammar. Any stretch of text that is the name of a file counts, so it may find too many.
"""

import glob
import json
import mmap
import os
import re
from typing import Iterator

SEPARATOR = re.compile(r"""[\s"'<>=,:@\[\]{}]""")
SUFFIX = re.compile(r"\.[A-Za-z]\w*")
SEARCH_OPTION = re.compile(r"""(?<![\w-])-I\s*(?:\\?"([^"\\]+)\\?"|([^\s"',\]}]+))""")
# What aclbench reads of a folder: a run, a tuning file, or a model with its test data.
FOLDER_CONTENTS = ("results.jsonl", "tuning.yaml", "model.onnx", "test_data_set_*/*.pb")
LONGEST_NAME = 400


def stretches(line: str, ends: list[int]) -> Iterator[tuple[int, int]]:
    """Each place in the line where a name could stand. A name may hold spaces."""
    for end in ends:
        first = max(0, end - LONGEST_NAME)
        starts = [first, *(found.end() for found in SEPARATOR.finditer(line, first, end))]
        yield from ((start, end) for start in starts if start < end)


def places_in_file(line: str) -> Iterator[tuple[int, int]]:
    yield from stretches(line, [found.end() for found in SUFFIX.finditer(line)])
    yield from (found.span(1) for found in re.finditer(r"""["'<]([^"'<>]+)["'>]""", line))
    yield from (found.span(found.lastindex or 0) for found in SEARCH_OPTION.finditer(line))


def places_in_argument(word: str) -> Iterator[tuple[int, int]]:
    return stretches(word, [*(found.start() for found in SEPARATOR.finditer(word)), len(word)])


def with_relative_paths(line: str, places: Iterator[tuple[int, int]], folder: str) -> str:
    """The board gets a copy of this machine's tree inside a folder, so only relative paths hold there."""
    done, parts = 0, []
    for start, end in sorted(places, key=lambda place: (place[0], -place[1])):
        path = line[start:end]
        if start >= done and path.strip("/") and os.path.isabs(path) and (os.path.isfile(path) or os.path.isdir(path)):
            parts += [line[done:start], os.path.join(".", os.path.relpath(path, folder))]
            done = end
    return "".join(parts) + line[done:]


def read_text(path: str) -> str:
    with open(path, "rb") as file:
        data = file.read()
    return data.decode(json.detect_encoding(data), "ignore" if b"\0" in data else "surrogateescape")


def imported_files(line: str) -> Iterator[str]:
    if words := re.fullmatch(r"\s*(?:from\s+(\.*)([\w.]*)\s+)?import\s(.*)", line):
        above = "../" * (len(words[1] or ".") - 1)
        for module in re.findall(r"[\w.]+", words[3]) or [""]:
            parts = f"{words[2] or ''}.{module}".strip(".").split(".")
            for count in range(1, len(parts) + 1):
                stem = above + "/".join(parts[:count])
                yield from (f"{stem}.py", f"{stem}/__init__.py")


def external_data(path: str) -> Iterator[str]:
    """In ONNX's protobuf, each is the value of an entry whose key is `location`."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as model:
        for found in re.finditer(rb"\x0a\x08location\x12([\x00-\x7f]|[\x80-\xff][\x00-\x7f])", model):
            length = sum((byte & 127) << 7 * index for index, byte in enumerate(found[1]))
            yield os.fsdecode(model[found.end():found.end() + length])


class NamedFiles:
    def __init__(self) -> None:
        self.files: set[str] = set()
        self.folders: set[str] = {os.getcwd()}
        # The text to send in place of a file's own.
        self.rewritten: dict[str, str] = {}
        self._searched: set[str] = set()
        self._names: set[str] = set()

    def add_argument(self, word: str) -> str:
        """Gives the argument as the board must get it."""
        word = with_relative_paths(word, places_in_argument(word), os.getcwd())
        for name in {word[start:end] for start, end in places_in_argument(word)}:
            if os.path.isdir(name) and name.strip("/"):
                self.folders.add(os.path.abspath(name))
                for pattern in FOLDER_CONTENTS:
                    self.add(*glob.glob(os.path.join(glob.escape(name), pattern)))
            self.add(name)
        return word

    def add_tree(self, path: str) -> None:
        self.add(path, *(os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names))

    def add(self, *paths: str) -> None:
        """Passes over those that are no files."""
        for path in (os.path.abspath(typed) for typed in paths):
            if path not in self.files and os.path.isfile(path):
                self.files.add(path)
                self._search(os.path.dirname(path))
                for name in set(self._names_in(path)) - self._names:
                    if not os.path.isabs(name):
                        self._names.add(name)
                        for folder in list(self._searched):
                            self._add_from(folder, name)

    def _search(self, folder: str) -> None:
        if folder not in self._searched and os.path.isdir(folder):
            self._searched.add(folder)
            self.folders.add(folder)
            for name in list(self._names):
                self._add_from(folder, name)

    def _add_from(self, folder: str, name: str) -> None:
        if "${" not in name:
            self.add(os.path.join(folder, name))
        elif SUFFIX.search(re.sub(r"\$\{[^}]*\}", "", name)):  # The case decides which of these files is read.
            self.add(*glob.glob("*".join(map(glob.escape, re.split(r"\$\{[^}]*\}", os.path.join(folder, name))))))

    def _names_in(self, path: str) -> Iterator[str]:
        folder, suffix = os.path.dirname(path), os.path.splitext(path)[1].lower()
        if suffix == ".onnx" and os.path.getsize(path) > 0:
            yield from external_data(path)
        if suffix in (".onnx", ".jsonl") or os.path.getsize(path) > 1 << 24:
            return
        text = read_text(path)
        lines = text.split("\n")
        if suffix in (".yaml", ".yml"):
            lines = [line if line.lstrip().startswith("#") else with_relative_paths(line, places_in_file(line), folder)
                     for line in lines]
            if "\n".join(lines) != text:
                self.rewritten[path] = "\n".join(lines)
            for found in SEARCH_OPTION.finditer("\n".join(lines)):
                self._search(os.path.normpath(os.path.join(folder, found[1] or found[2])))
        elif suffix == ".py":
            yield from (name for line in lines for name in imported_files(line))
        elif suffix != ".json":
            lines = [line for line in lines if re.match(r"\s*#\s*(include|define)\b", line)]
        for line in lines:
            yield from (line[start:end] for start, end in places_in_file(line))
