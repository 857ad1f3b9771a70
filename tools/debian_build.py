"""Builds any Debian source package as Debian does, with its own tests, and with another compiler in gcc's place."""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from debian_archive import CACHE, install_build_dependencies, unpack

# The names by which builds call the C compiler.
NAMES = ("cc", "gcc", "gcc-12", "x86_64-linux-gnu-gcc", "x86_64-linux-gnu-gcc-12")
# The sources that configure scripts make.
PROBE = re.compile(r"conftest|CMakeTmp|CMakeScratch|CMakeC\w+\.c|meson-private|/tmp/|\btry\.c")
TEST = re.compile(r"^([^-].*/)?test(s|suite)?/")
TIMED_OUT = 124
PASSES = "passes"


@dataclass
class Build:
    version: str
    status: int
    log: Path
    # The commands that compiled one of the package's own files.
    commands: list[list[str]]

    def count(self, *suffixes: str) -> int:
        return sum(any(word.endswith(suffixes) for word in command) for command in self.commands)

    def optimized_share(self) -> float:
        """Of the files that are not tests, which a harness may compile at each level in turn."""
        own = [command for command in self.commands if not any(TEST.search(word) for word in command)]
        levels = [[word for word in command if word.startswith("-O")] for command in own or self.commands]
        return sum(level[-1:] not in ([], ["-O0"]) for level in levels) / max(len(levels), 1)

    def first_error(self) -> str:
        text = self.log.read_text(errors="replace")
        text = re.sub(r"\x1b\[[0-9;]*m", "", text).replace(f"{self.log.with_suffix('')}/", "")
        found = re.search(r"^(?!dh_|dpkg-).*\berror: (.*)|^(FAIL.*)", text, re.MULTILINE)
        found = found or re.search(r"\berror: (.*)()", text)
        return (found[1] or found[2])[:100] if found else f"status {self.status}"


def stand_in(compiler: str, folder: Path) -> Path:
    """Fill `folder` with commands that note their folder and arguments, and run `compiler`. Gives the file of notes."""
    folder.mkdir(parents=True)
    notes = folder / "commands"
    notes.touch()
    # A copy, so that Quad can be rebuilt meanwhile.
    if Path(compiler).name == "quadcc":
        compiler = shutil.copy(compiler, str(folder))
    for name in NAMES:
        script = folder / name
        script.write_text(f'#!/bin/sh\nprintf "%s\\n" "$PWD/ $*" >>{shlex.quote(str(notes))} 2>/dev/null\n'
                          f'exec {shlex.quote(compiler)} "$@"\n')
        script.chmod(0o755)
    return notes


def isolated(command: str, seconds: int) -> list[str]:
    """`command` with only a loopback network, as a user who is not root, and with no process left after it."""
    inside = f"ip link set lo up && exec unshare --map-user=1 --map-group=1 timeout -k 10 {seconds} {command}"
    return ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child", "sh", "-c",
            f"({inside}); exit $?"]


def build(name: str, compiler: str, seconds: int, keeps_tree: bool) -> Build:
    work = CACHE / name / f"debian-{Path(compiler).name}"
    log = work.with_name(f"{work.name}.log")
    subprocess.run(["rm", "-rf", work], check=True)
    notes = stand_in(compiler, work / "bin")
    version = unpack(name, work / "source", is_patched=True)
    install_build_dependencies(work / "source")
    environment = {
        "PATH": f"{work}/bin:/usr/sbin:/usr/bin:/sbin:/bin",
        "HOME": str(work),
        "LC_ALL": "C.UTF-8",
        "DEB_BUILD_OPTIONS": "nodoc noautodbgsym " + os.environ.get("DEB_BUILD_OPTIONS", ""),
        "DPKG_DEB_COMPRESSOR_TYPE": "none",
        "FAKEROOTDONTTRYCHOWN": "1",
    }
    with log.open("w") as file:
        status = subprocess.run(isolated("dpkg-buildpackage -B --no-sign --no-pre-clean --jobs=1", seconds),
                                cwd=work / "source", env=environment, stdin=subprocess.DEVNULL, stdout=file,
                                stderr=file, check=False).returncode
    lines = notes.read_text(errors="replace").splitlines()
    commands = [line.split() for line in lines if re.search(r"\.(c|S|s)( |$)", line) and not PROBE.search(line.replace(str(CACHE), ""))]
    if status == 0 and not keeps_tree:
        subprocess.run(["rm", "-rf", work], check=True)
    return Build(version, status, log, [command for command in commands if not {"-E", "-M", "-MM"} & set(command)])


def verdict(name: str, compiler: str, reference: str | None, always_compares: bool, seconds: int) -> tuple[str, str]:
    """The package's version, and what became of it."""
    ours = build(name, compiler, seconds, keeps_tree=False)
    if ours.status == TIMED_OUT:
        return ours.version, f"not finished in {seconds // 60} minutes"
    if ours.status == 0 and not ours.commands:
        return ours.version, "fails: it never ran the compiler"
    is_doubtful = ours.status != 0 or ours.optimized_share() < 0.5
    if not is_doubtful and not always_compares:
        return ours.version, PASSES
    if reference is None:
        return ours.version, f"fails: {ours.first_error() if ours.status else 'it is not optimised'}"

    theirs = build(name, reference, seconds, keeps_tree=False)
    if ours.status != 0:
        if theirs.status != 0 and theirs.first_error() == ours.first_error():
            return ours.version, f"the same failure with gcc: {ours.first_error()}"
        return ours.version, f"fails: {ours.first_error()}"
    if ours.optimized_share() < theirs.optimized_share() - 0.1:
        return ours.version, "fails: it is not optimised"
    if ours.count(".S", ".s") < theirs.count(".S", ".s"):
        return ours.version, "fails: its assembly is left out"
    return ours.version, PASSES


class Table:
    """The table of results in a page of the manual. It is all that a later run needs in order to carry on."""

    HEADING = "| Source package | Version | Result |\n| --- | --- | --- |\n"

    def __init__(self, page: Path):
        self.page = page

    def parts(self) -> tuple[str, dict[str, list[str]], str]:
        before, _, rest = self.page.read_text().partition(self.HEADING)
        lines = re.match(r"(\|.*\n)*", rest)
        assert lines
        rows = [line.strip("| ").split(" | ") for line in lines[0].splitlines()]
        return before, {row[0]: row for row in rows}, rest[lines.end():]

    def has(self, name: str) -> bool:
        return name in self.parts()[1]

    def record(self, name: str, version: str, result: str) -> None:
        before, rows, after = self.parts()
        rows[name] = [name, version, result.replace("|", "/")]
        lines = "".join(f"| {' | '.join(rows[name])} |\n" for name in sorted(rows))
        self.page.write_text(before + self.HEADING + lines + after)
