"""What scripts/on-board.sh does. The board needs only ssh, sh, tar and find."""

import argparse
import contextlib
import hashlib
import io
import itertools
import os
import pathlib
import shlex
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from typing import Any, Iterator

from named_files import NamedFiles

ROOT = pathlib.Path(__file__).resolve().parents[2]
NO_VERDICT = 3
SSH_FAILED = 255
OUTPUT_OPTIONS = ("--out", "--save-outputs")
# Files are sent with this date, so that those which change can be told even if the board's clock is wrong.
SENT_DATE = 2


class BoardError(Exception):
    pass


class Board:
    """All commands share one connection, so a password is asked for only once."""

    def __init__(self, destination: str, ssh_options: list[str], scratch: str) -> None:
        self.name = destination
        self._ssh = ["ssh", *ssh_options, "-o", "ControlMaster=auto", "-o", f"ControlPath={scratch}/ssh",
                     "-o", "ControlPersist=60", "-o", "ServerAliveInterval=15"]

    def command(self, script: str, *arguments: str, terminal: bool = False) -> list[str]:
        words = shlex.join(["exec", "sh", "-c", script, "sh", *arguments])
        return [*self._ssh, "-qt" if terminal else "-T", "--", self.name, words]

    def ask(self, what: str, script: str, *arguments: str) -> str:
        """Gives the last line, since a login script may print others."""
        done = subprocess.run(self.command(script, *arguments), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        if done.returncode != 0:
            raise BoardError(f"cannot {what}")
        return os.fsdecode(done.stdout).removesuffix("\n").rpartition("\n")[2]

    @contextlib.contextmanager
    def unpacking(self, folder: str) -> Iterator[tarfile.TarFile]:
        command = self.command('cd "$1" && tar -xof -', folder)
        with contextlib.suppress(BrokenPipeError):
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as ssh:
                with tarfile.open(fileobj=ssh.stdin, mode="w|", format=tarfile.GNU_FORMAT) as archive:
                    yield archive
        if ssh.wait() != 0:
            raise BoardError("cannot copy files to the board")

    def close(self) -> None:
        subprocess.run([*self._ssh, "-O", "exit", "--", self.name], stderr=subprocess.DEVNULL)


def dated(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.mtime = SENT_DATE
    return member


def install_program(board: Board, folder: pathlib.Path, cache: str, job: str) -> str:
    """Each build is copied once. Gives the program's path on the board."""
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        digest.update(os.fsencode(path.relative_to(folder)) + path.read_bytes())
    installed = f"{cache}/build-{digest.hexdigest()[:16]}"
    if board.ask("look for the program", 'if [ -d "$1" ]; then touch "$1" && echo found; fi', installed) != "found":
        print(f"Copying {folder} to {board.name}", file=sys.stderr)
        with board.unpacking(job) as archive:
            archive.add(folder.resolve(), os.path.basename(installed), filter=dated)
        # Another run may be copying the same build. Builds and abandoned runs go after a week without use.
        board.ask("install the program", 'touch "$1"/build-* && mv "$1"/build-* "$2" 2>/dev/null; '
                  'find "$2" -mindepth 1 -maxdepth 1 -mtime +7 -exec rm -rf {} +; [ -d "$3" ]', job, cache, installed)
    return f"{installed}/bin/aclbench"


def send_files(board: Board, named: NamedFiles, job: str) -> None:
    with board.unpacking(job) as archive:
        archive.dereference = True
        archive.addfile(dated(tarfile.TarInfo("sent")))
        for folder in sorted(named.folders):
            member = dated(tarfile.TarInfo("tree" + folder))
            member.type, member.mode = tarfile.DIRTYPE, 0o755
            archive.addfile(member)
        for path in sorted(named.files):
            member = dated(archive.gettarinfo(path, "tree" + path))
            member.mode |= 0o600
            if path in named.rewritten:
                text = os.fsencode(named.rewritten[path])
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text))
            else:
                with open(path, "rb") as file:
                    archive.addfile(member, file)


def run_program(board: Board, job: str, words: list[str]) -> int:
    """An interruption is passed on, so that aclbench ends its results file in good order."""
    def pass_on(number: int, frame: Any) -> None:
        subprocess.run(board.command('kill -s "$1" "$(cat "$2/pid")"', signal.Signals(number).name[3:], job),
                       stdin=subprocess.DEVNULL)

    # The outer shell stays, since ssh does not tell which signal ended a command.
    script = """trap : INT; cd "$1/tree$2" || exit 3; job=$1; shift 2
                sh -c 'echo $$ >"$0/pid" && exec "$@"' "$job" "$@"; exit $?"""
    terminal = all(map(os.isatty, range(3)))
    handlers = {number: signal.signal(number, pass_on) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        return subprocess.run(board.command(script, job, os.getcwd(), *words, terminal=terminal),
                              stdin=None if terminal or "/dev/stdin" in words else subprocess.DEVNULL,
                              start_new_session=not terminal).returncode
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def fetch_files(board: Board, job: str, outputs: list[str]) -> None:
    """Takes the files that the run wrote among `outputs`. The board cannot write anywhere else."""
    mark = "aclbench's files follow"
    script = 'cd "$1/tree" && find . -type f ! -newer ../sent -exec rm -f {} + && echo && echo "$2" && tar -cf - .'
    with subprocess.Popen(board.command(script, job, mark), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as ssh:
        assert ssh.stdout is not None
        if f"{mark}\n".encode() in ssh.stdout:
            with tarfile.open(fileobj=ssh.stdout, mode="r|") as archive:
                for member in archive:
                    path = pathlib.Path(os.path.normpath(os.path.join("/", member.name)))
                    if member.isfile() and any(map(path.is_relative_to, outputs)):
                        path.parent.mkdir(parents=True, exist_ok=True)
                        partial = path.with_name(path.name + ".part")
                        with archive.extractfile(member) or io.BytesIO() as source, partial.open("wb") as file:
                            shutil.copyfileobj(source, file)
                        partial.replace(path)
            ssh.stdout.read()
    if ssh.returncode != 0:
        raise BoardError("the connection failed")


def claim_results_folder(host: str) -> str:
    """Makes a new folder under results/. It is named here, so that two boards cannot choose the same name."""
    os.makedirs("results", exist_ok=True)
    stem = f"results/{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{host.rpartition('@')[2].replace(':', '-')}"
    for attempt in itertools.count(1):
        with contextlib.suppress(FileExistsError):
            folder = stem if attempt == 1 else f"{stem}-{attempt}"
            os.mkdir(folder)
            return folder
    raise AssertionError


def full_command(typed: list[str]) -> list[str]:
    """As for scripts/run.sh, `run` may be left out."""
    words = typed or [str(ROOT / "configs" / "smoke.yaml")]
    is_option = words[0].startswith("--") and words[0] not in ("--help", "--version")
    words = ["run", *words] if is_option or words[0].endswith((".yaml", ".yml")) else words
    return [part for word in words
            for part in (word.split("=", 1) if word.partition("=")[0] in (*OUTPUT_OPTIONS, "--tuning") else [word])]


def run_on_board(board: Board, options: argparse.Namespace) -> int:
    machine, _, cache = board.ask(f"log in to {board.name}", """cache=${XDG_CACHE_HOME:-$HOME/.cache}/aclbench/on-board
                                  mkdir -p "$cache" && echo "$(uname -m) $cache" """).partition(" ")
    if options.folder is None:
        if machine not in ("aarch64", "arm64"):
            raise BoardError(f"{board.name} is {machine}, not arm64; give --folder an aclbench built for it")
        built = subprocess.run([ROOT / "scripts" / "build-arm64.sh"], stdout=subprocess.PIPE)
        if built.returncode != 0:
            raise BoardError("the cross build failed")
        options.folder = pathlib.Path(os.fsdecode(built.stdout).removesuffix("\n"))

    words = full_command(options.arguments)
    output_options = (*OUTPUT_OPTIONS, "--tuning") if words[0] == "tune" else OUTPUT_OPTIONS
    claimed = None
    if not {"--out", "--help", "-h"} & set(words):
        if words[0] in ("run", "hunt", "model") and "--resume" not in words:
            words += ["--out", claimed := claim_results_folder(board.name)]
        elif words[0] == "tune" and "--tuning" not in words:
            words += ["--out", "tuning.yaml"]
    named, outputs = NamedFiles(), []
    for index in range(1, len(words)):
        if words[index - 1] in output_options and words[index]:
            words[index] = os.path.relpath(words[index])
            outputs.append(os.path.abspath(words[index]))
        words[index] = named.add_argument(words[index])
    for path in options.copy:
        named.add_tree(path)

    try:
        job = board.ask("make a folder on the board", 'mktemp -d "$1/run-XXXXXX"', cache)
        program = [*shlex.split(options.prefix), install_program(board, options.folder, cache, job)]
        board.ask("start aclbench on the board, which needs a C and a C++ library at least as new as Debian 12's",
                  'job=$1; shift; "$@" --version || { rm -rf "$job"; exit 1; }', job, *program)
        send_files(board, named, job)
        status = run_program(board, job, [*program, *words])
        try:
            fetch_files(board, job, outputs)
        except (BoardError, tarfile.TarError, OSError) as error:
            raise BoardError(f"cannot bring the results back ({error}); they are in {job}/tree on the board") from None
        board.ask("tidy up on the board", 'rm -rf "$1"', job)
        if status == SSH_FAILED:
            raise BoardError("the connection failed during the run")
        return status if status >= 0 else 128 - status
    finally:
        if claimed is not None and not os.listdir(claimed):
            os.rmdir(claimed)


def main() -> int:
    parser = argparse.ArgumentParser(
        "on-board.sh", usage="%(prog)s [OPTION]... USER@HOST [ARGUMENTS of aclbench]", allow_abbrev=False,
        description="Cross-builds aclbench for arm64, and copies it to a board with the files that the arguments name. "
        "Then it runs aclbench on the board, and copies the results back. The exit status is aclbench's, or 3 if ssh "
        "fails.",
        epilog="Example: scripts/on-board.sh pi@board run layers.yaml --backend my-kernel.yaml --out results/board")
    parser.add_argument("--ssh", metavar="OPTIONS", default="", help="options for ssh, such as --ssh='-p 2222'")
    parser.add_argument("--prefix", metavar="COMMAND", default="",
                        help="start aclbench through this command on the board, such as 'taskset -c 4-7'")
    parser.add_argument("--copy", metavar="PATH", action="append", default=[],
                        help="also copy this file or folder (repeatable)")
    parser.add_argument("--folder", metavar="DIR", type=pathlib.Path,
                        help="copy the aclbench that is installed in this folder, instead of building one")
    parser.add_argument("host", help=argparse.SUPPRESS)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.arguments[:1] in (["new"], ["import"], ["report"]):
        parser.error(f"`aclbench {options.arguments[0]}` needs no board; run it on this machine")
    if options.folder is not None and not (options.folder / "bin" / "aclbench").is_file():
        parser.error(f"--folder: there is no {options.folder}/bin/aclbench")
    for path in options.copy:
        if not os.path.exists(path):
            parser.error(f"--copy: there is no {path}")
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:  # A socket's path must be short.
        try:
            with contextlib.closing(Board(options.host, shlex.split(options.ssh), scratch)) as board:
                return run_on_board(board, options)
        except (BoardError, OSError, ValueError) as error:
            print(f"on-board.sh: {error}", file=sys.stderr)
            return NO_VERDICT
        except KeyboardInterrupt:
            return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
