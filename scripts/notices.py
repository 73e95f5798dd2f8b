"""Copies the licences of everything that some programs contain or load into a folder.

scripts/notices.py FOLDER PROGRAM...

It fails if a library from conda-forge is under the GPL. A library from this system gets its Debian
copyright file and a warning, since that file does not say which licence applies.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

# The host provides these.
HOST = re.compile(r"ld-linux|lib(c|m|mvec|dl|rt|pthread|resolv|util|cuda|gcc_s|stdc\+\+)\.so")
# These are compiled in, and so are not loaded.
BUILT_IN = [
    "cli11",
    "cpp-httplib",
    "eigen",
    "font-ttf-dejavu-sans-mono",
    "nlohmann_json",
    "libstdcxx-devel_linux-64",
]
# Only Debian has this. Its files are built into the viewer's page.
LEAFLET = "javascript/leaflet/leaflet.css"
Package = dict[str, Any]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def libraries_of(programs: list[str]) -> set[Path]:
    paths = re.findall(r"=> (/.*) \(0x", output_of("ldd", *programs))
    return {Path(path).resolve() for path in paths if not HOST.match(Path(path).name)}


def is_gpl(licence: str) -> bool:
    """True if each of the alternatives is the GPL without an exception."""
    return all(re.search(r"\bA?GPL(?!.* WITH )", one) for one in licence.split(" OR "))


def conda_packages(prefix: Path, libraries: set[Path]) -> list[Package]:
    packages = [json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json")]
    return [
        package
        for package in packages
        if package["name"] in BUILT_IN
        or any(prefix / name in libraries or "gdalplugins/" in name for name in package["files"])
    ]


def copy_from_conda(package: Package, folder: Path) -> str:
    name, licence = package["name"], package["license"]
    if is_gpl(licence):
        sys.exit(f"{name} is under the {licence}, and must not be bundled")
    texts = Path(package["extracted_package_dir"], "info/licenses")
    if texts.is_dir():
        shutil.copytree(texts, folder / name, dirs_exist_ok=True)
    return f"{name} {package['version']} (conda-forge build {package['build']}): {licence}"


def copy_from_debian(pattern: str, folder: Path) -> str:
    name = output_of("dpkg-query", "--search", f"*/{pattern}").split(":")[0]
    (folder / name).mkdir(exist_ok=True)
    shutil.copy(f"/usr/share/doc/{name}/copyright", folder / name)
    return f"{name} (Debian): see its copyright file"


def main() -> None:
    folder, libraries = Path(sys.argv[1]), libraries_of(sys.argv[2:])
    folder.mkdir(parents=True, exist_ok=True)
    prefixes = {path.parents[1] for path in libraries if (path.parents[1] / "conda-meta").is_dir()}
    lines = {
        copy_from_conda(package, folder)
        for prefix in prefixes
        for package in conda_packages(prefix, libraries)
    }
    if others := [path for path in libraries if path.parents[1] not in prefixes]:
        lines |= {copy_from_debian(path.name, folder) for path in others}
        print("warning: libraries of this system are bundled, and some may be GPL", file=sys.stderr)
    lines.add(copy_from_debian(LEAFLET, folder))
    (folder / "README").write_text(
        "halotile contains or loads the packages below. Their licences are in the folders beside\n"
        "this file, and their makers publish the source of each version. You may replace any\n"
        "library with another build of it. A build with a GPU path also contains NVIDIA's CUDA\n"
        "runtime, under the terms of the CUDA toolkit's licence agreement.\n\n"
        + "\n".join(sorted(lines))
        + "\n"
    )


if __name__ == "__main__":
    main()
