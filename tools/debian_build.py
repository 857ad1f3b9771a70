"""Builds any Debian source package as Debian does, with its own tests, and with another compiler in gcc's place."""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from debian_archive import CACHE, Failure, install_build_dependencies, profiles, unpack

# The names by which builds call the C compiler.
NAMES = ("cc", "gcc", "gcc-12", "x86_64-linux-gnu-gcc", "x86_64-linux-gnu-gcc-12")
# The sources that configure scripts make.
PROBE = re.compile(r"conftest|CMakeTmp|CMakeScratch|CMakeC\w+\.c|meson-private|/tmp/|\btry\.c")
TEST = re.compile(r"^([^-].*/)?test(s|suite)?/")
TIMED_OUT = 124
PASSES = "passes"

# Root hands each build to a real user, in a folder that this user can reach. Anyone else gets a namespace of users,
# in which there is only one, so that tests of owners and permissions fail.
IS_ROOT = os.geteuid() == 0
# Every Debian has this user. Tests take "daemon" and "nobody" for someone else.
BUILDER = "games"
BUILDS = Path("/var/lib/quad-packages") if IS_ROOT else CACHE

# Debian builds on a system that has only what the package asks for. These hide what else may be installed here.
SETTINGS = {
    "libseccomp": {"SETUPTOOLS_USE_DISTUTILS": "stdlib"},
    # A test that is skipped without git makes a submodule from a folder, which git now allows only when asked.
    "ruby3.1": {"GIT_ALLOW_PROTOCOL": "file"},
}

# It takes the place of each of those names.
STAND_IN = """#!/bin/sh
printf '%s\\n' "$PWD/ $*" >>{folder}/commands 2>/dev/null
{compiler} "$@" && exit
status=$?
{folder}/second-opinion "$@" </dev/null >/dev/null 2>&1
exit $status
"""
# It notes the error of a failed command that the reference accepts. The build sees nothing of what either writes.
SECOND_OPINION = """#!/bin/sh
for word; do
    shift
    case $previous/$word in -o/* | */-o*) ;; *) set -- "$@" "$word" ;; esac
    previous=$word
done
{reference} "$@" -o {folder}/scratch || exit
{compiler} "$@" -o {folder}/scratch 2>&1 | grep -m1 -E 'error|undefined' >>{folder}/refusals
"""


@dataclass
class Build:
    version: str
    status: int
    log: Path
    # The commands that compiled one of the package's own files.
    commands: list[list[str]]
    # The errors from commands that the reference accepts. In a build that succeeds, these were probes.
    refusals: list[str]
    has_assembly: bool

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


def stand_in(compiler: str, reference: str | None, folder: Path) -> None:
    """Fill `folder` with commands that run `compiler`, and keep notes there in `commands` and `refusals`."""
    folder.mkdir(parents=True)
    (folder / "commands").touch()
    (folder / "refusals").touch()
    # A copy, so that Quad can be rebuilt meanwhile.
    if Path(compiler).name == "quadcc":
        compiler = shutil.copy(compiler, str(folder))
    scripts = {"second-opinion": SECOND_OPINION, **dict.fromkeys(NAMES, STAND_IN)}
    for name, text in scripts.items():
        script = folder / name
        script.write_text(text.format(folder=shlex.quote(str(folder)), compiler=shlex.quote(compiler),
                                      reference=shlex.quote(reference or "false")))
        script.chmod(0o755)


def hand_over(folder: Path) -> Path:
    """Give `folder` to the builder. The result is a list of users, in which that one has a shell and a home there."""
    users = folder / "passwd"
    entry = re.compile(rf"^({BUILDER}:.*):[^:]*:[^:]*$")
    lines = Path("/etc/passwd").read_text().splitlines()
    users.write_text("".join(entry.sub(rf"\1:{folder}:/bin/sh", line) + "\n" for line in lines))
    subprocess.run(["chown", "-R", f"{BUILDER}:", folder], check=True)
    return users


def isolated(command: str, seconds: int, users: Path | None = None) -> list[str]:
    """`command` with only a loopback network, and with no process left after it. `users` comes from `hand_over`."""
    namespaces = ["--net", "--pid", "--mount-proc", "--kill-child"]
    if users:
        # Its terminals belong to the group tty, as sshd expects.
        demotion = (f"mount --bind {shlex.quote(str(users))} /etc/passwd && "
                    "mount -t devpts -o newinstance,gid=tty,mode=620,ptmxmode=666 devpts /dev/pts && "
                    f"exec setpriv --reuid={BUILDER} --regid={BUILDER} --clear-groups")
    else:
        namespaces.append("--map-root-user")
        demotion = "exec unshare --map-user=1 --map-group=1"
    # Without a session of its own, it would see the number 0 for one outside the namespace.
    inside = f"ip link set lo up && {demotion} setsid --wait timeout -k 10 {seconds} {command}"
    return ["unshare", *namespaces, "sh", "-c", f"({inside}); exit $?"]


def build(name: str, compiler: str, reference: str | None, seconds: int) -> Build:
    work = BUILDS / name / f"debian-{Path(compiler).name}"
    log = work.with_name(f"{work.name}.log")
    subprocess.run(["rm", "-rf", work], check=True)
    stand_in(compiler, reference, work / "bin")
    version = unpack(name, work / "source", is_patched=True)
    has_assembly = any(path.suffix in (".S", ".s", ".asm") for path in (work / "source").rglob("*"))
    install_build_dependencies(name, work / "source")
    users = hand_over(work) if IS_ROOT else None
    options = ["noautodbgsym", *os.environ.get("DEB_BUILD_OPTIONS", "").split()]
    if "nodoc" in profiles(name):
        options.append("nodoc")
    environment = {
        "PATH": f"{work}/bin:/usr/sbin:/usr/bin:/sbin:/bin",
        "HOME": str(work),
        "USER": BUILDER if IS_ROOT else "daemon",
        "LC_ALL": "C.UTF-8",
        "DEB_BUILD_OPTIONS": " ".join(options),
        "DPKG_DEB_COMPRESSOR_TYPE": "none",
        "FAKEROOTDONTTRYCHOWN": "1",
        **SETTINGS.get(name, {}),
    }
    command = f"dpkg-buildpackage -B -P{profiles(name)} --no-sign --no-pre-clean --jobs=1"
    # The output is a pipe, as on Debian's builders. Vim's tests wait for keys on it, and a file would end them.
    with log.open("wb", buffering=0) as file, subprocess.Popen(
            isolated(command, seconds, users), cwd=work / "source", env=environment, bufsize=0,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        assert process.stdout
        shutil.copyfileobj(process.stdout, file)
    status = process.returncode
    if status == TIMED_OUT:
        # A busy machine does this too, so it is no result.
        raise Failure(f"not finished in {seconds // 60} minutes; see {log}")
    refusals = sorted(set((work / "bin/refusals").read_text(errors="replace").splitlines()))
    lines = (work / "bin/commands").read_text(errors="replace").splitlines()
    commands = [line.split() for line in lines if re.search(r"\.(c|S|s)( |$)", line) and not PROBE.search(line.replace(str(BUILDS), ""))]
    commands = [command for command in commands if not {"-E", "-M", "-MM"} & set(command)]
    if status == 0:
        subprocess.run(["rm", "-rf", work], check=True)
    return Build(version, status, log, commands, refusals, has_assembly)


def verdict(name: str, compiler: str, reference: str | None, always_compares: bool, seconds: int) -> tuple[str, str]:
    """The package's version, and what became of it."""
    ours = build(name, compiler, reference, seconds)
    for refusal in ours.refusals:
        print(f"{name:23} gcc accepts: {refusal}", flush=True)
    if ours.status == 0 and not ours.commands:
        return ours.version, "fails: it never ran the compiler"
    may_lack_assembly = ours.has_assembly and bool(ours.refusals)
    is_doubtful = ours.status != 0 or ours.optimized_share() < 0.5 or may_lack_assembly
    if not is_doubtful and not always_compares:
        return ours.version, PASSES
    if reference is None:
        return ours.version, f"fails: {ours.first_error() if ours.status else 'it is not optimised'}"

    theirs = build(name, reference, None, seconds)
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
