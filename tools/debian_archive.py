"""Debian's archive, through apt: sources, what building them needs, and which are most widely installed."""

import os
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "quad-packages"

# A usual installation has all the packages of these priorities.
USUAL_PRIORITIES = ("required", "important", "standard")
# Their libraries for C are built by a compiler that is written in C++.
COMPILERS = ("gcc-", "llvm-toolchain-")
# What a build leaves out: manuals, Java, the same code again for Debian's installer, and 32-bit C, which Quad refuses.
PROFILES = os.environ.get("DEB_BUILD_PROFILES", "nodoc nojava noudeb nobiarch").split()
# Their rules fail without the manuals.
NEEDS_MANUALS = ("bash", "expat", "libzstd", "perl", "r-base", "tar")

Paragraph = dict[str, str]


class Failure(Exception):
    pass


def apt(tool: str, *arguments: str, folder: Path = CACHE) -> str:
    """Run one of apt's tools on this system's release, with its sources, and leave the system's own lists alone."""
    sources, lists = CACHE / "sources.list", CACHE / "lists"
    options = ["-qq", "-o", f"Dir::Etc::SourceList={sources}", "-o", "Dir::Etc::SourceParts=-",
               "-o", f"Dir::State::Lists={lists}", "-o", f"Dir::Cache::pkgcache={CACHE}/packages.bin",
               "-o", "Dir::Cache::srcpkgcache=", "-o", "APT::Sandbox::User=root", "-o", "DPkg::Lock::Timeout=600"]
    if not any(lists.glob("*_Sources*")) or not any(lists.glob("*_Packages*")):
        found = subprocess.check_output(
            ["apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE)", "Label: Debian"], text=True)
        security = subprocess.check_output(
            ["apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE)", "Label: Debian-Security"], text=True)
        if not found:
            raise Failure("apt knows no Debian archive; run 'apt-get update'")
        keyring = "[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
        archive = min(found.splitlines(), key=len)
        binaries = sorted({*found.splitlines(), *security.splitlines()})
        (lists / "partial").mkdir(parents=True, exist_ok=True)
        sources.write_text(f"deb-src {keyring} {archive} main\n" + "".join(f"deb {keyring} {it} main\n" for it in binaries))
        subprocess.run(["apt-get", *options, "update"], check=True)
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    result = subprocess.run([tool, *options, *arguments], cwd=folder, env=environment, capture_output=True, text=True,
                            check=False)
    if result.returncode != 0:
        raise Failure(f"{tool} {arguments[0]}: {result.stderr.strip().splitlines()[-1]}")
    return result.stdout


def download(name: str) -> Path:
    """Fetch the package's source into the cache, unless it is there, and give the file that describes it."""
    downloads = CACHE / name
    downloads.mkdir(parents=True, exist_ok=True)
    if not any(downloads.glob("*.dsc")):
        try:
            apt("apt-get", "source", "--download-only", "--only-source", name, folder=downloads)
        except Failure:
            # The next run must not take a part for the whole.
            for description in downloads.glob("*.dsc"):
                description.unlink()
            raise
    return next(downloads.glob("*.dsc"))


def unpack(name: str, folder: Path, is_patched: bool) -> str:
    """Put the package's source in `folder`, with Debian's patches or without, and give its version."""
    description = download(name)
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(exist_ok=True)
    patches = [] if is_patched else ["--skip-patches"]
    subprocess.run(["dpkg-source", "-q", "--no-check", "--no-copy", *patches, "-x", description, folder], check=True,
                   stdout=subprocess.DEVNULL)
    return description.stem.partition("_")[2]


def profiles(name: str) -> str:
    return ",".join(profile for profile in PROFILES if profile != "nodoc" or name not in NEEDS_MANUALS)


def install_build_dependencies(name: str, source: Path) -> None:
    check = ["dpkg-checkbuilddeps", "-B", f"-P{profiles(name)}"]
    if subprocess.run(check, cwd=source, capture_output=True, check=False).returncode != 0:
        apt("apt-get", "build-dep", "--arch-only", f"-P{profiles(name)}", "--no-install-recommends", "--no-remove",
            "-y", str(source))


def paragraphs(text: str) -> list[Paragraph]:
    return [dict(re.findall(r"^([\w-]+): (.*)$", block, re.MULTILINE)) for block in text.split("\n\n") if block.strip()]


def needs(package: Paragraph) -> list[str]:
    """The first of each set of alternatives."""
    listed = f"{package.get('Pre-Depends', '')},{package.get('Depends', '')}"
    return [re.split("[ :]", item.strip())[0] for item in listed.split(",") if item.strip()]


def most_installed() -> Iterator[str]:
    """Source packages of C: those of a usual installation, and then those that the most other packages depend on."""
    binaries = {package["Package"]: package for package in paragraphs(apt("apt-cache", "dumpavail"))}
    dependants = Counter(name for package in binaries.values() for name in needs(package))
    usual: set[str] = set()
    pending = [name for name, package in binaries.items() if package.get("Priority") in USUAL_PRIORITIES]
    while pending:
        name = pending.pop()
        if name in binaries and name not in usual:
            usual.add(name)
            pending += needs(binaries[name])

    sources: set[str] = set()
    for name in sorted(binaries, key=lambda name: (name not in usual, -dependants[name], name)):
        source = binaries[name].get("Source", name).split()[0]
        needed = needs(binaries[name])
        is_c = ("libc6" in needed or name == "libc6") and "libstdc++6" not in needed
        if is_c and source not in sources and not source.startswith(COMPILERS):
            sources.add(source)
            yield source


def source_sizes(names: list[str]) -> dict[str, int]:
    """The bytes of each package's compressed source."""
    sizes = dict.fromkeys(names, 0)
    for block in apt("apt-cache", "showsrc", "--only-source", *names).split("\n\n"):
        for package in paragraphs(block):
            sizes[package["Package"]] = sum(map(int, re.findall(r"^ \w{64} (\d+) ", block, re.MULTILINE)))
    return sizes
