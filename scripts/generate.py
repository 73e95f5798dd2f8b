"""Writes the files that come from the program's declarations. With --check, fails if one is stale.

PYTHONPATH=build/python build/venv/bin/python scripts/generate.py
"""

import importlib.util
import json
import sys
import textwrap
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
NOTICE = "scripts/generate.py writes this from the declarations in src/. Do not edit it."
JOB_GROUPS = ("Input", "Output", "Resources", "Report")
OPTION_TYPES = {
    "flag": "bool",
    "text": "str",
    "path": "Name",
    "amount": "int | str",
    "integer": "int",
    "integers": "Sequence[int]",
    "nodata": 'float | Literal["none"]',
    "pixel_type": "DTypeLike",
    "pairs": "Mapping[str, object] | Sequence[str]",
}
Declared = dict[str, Any]


def declarations() -> Declared:
    """The package itself may not import while what is generated is stale."""
    package = importlib.util.find_spec("halotile")
    spec = package and PathFinder.find_spec("_core", package.submodule_search_locations)
    if not spec or not spec.loader:
        sys.exit("halotile is not built; run scripts/test, and put build/python on PYTHONPATH")
    core = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(core)
    declared: Declared = json.loads(core.declarations())
    return declared


def default_of(parameter: Declared) -> str:
    return str(parameter["default"] or ("required" if parameter["required"] else "none"))


def takes(parameter: Declared) -> str:
    return str(parameter["takes"] + (f", in {parameter['unit']}" if parameter["unit"] else ""))


def table(*rows: list[str]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def option_table(options: list[Declared]) -> str:
    rows = [["`" + f"{o['name']} {o['value']}".strip() + "`", o["help"]] for o in options]
    return table(["Argument", "Meaning"], *rows)


def command_section(command: Declared, job_options: list[Declared]) -> list[str]:
    example = command["footer"].removeprefix("Example:").strip()
    parts = [f"## {command['name']}", command["summary"] + ".", f"```sh\n{example}\n```"]
    if "parameters" in command:
        rows = [
            [f"`--{p['name']}`", default_of(p), f"{p['help']}. Give {takes(p)}."]
            for p in command["parameters"]
        ]
        return parts + [table(["Option", "Default", "Meaning"], *rows)] * bool(rows)
    shared = [option for option in command["options"] if option in job_options]
    parts.append(option_table([o for o in command["options"] if o not in shared]))
    if shared == job_options:
        parts.append("It takes all the job options.")
    elif shared:
        names = ", ".join(f"`{option['name']}`" for option in shared)
        parts.append(f"Of the job options it takes {names}.")
    return parts


def reference(commands: list[Declared]) -> str:
    job_options = [option for option in commands[0]["options"] if option["group"] in JOB_GROUPS]
    parts = [
        "# Reference",
        f"<!-- {NOTICE} -->",
        "Every operation takes IN, OUT and the [job options](#job-options). It is also a step of a "
        "recipe, and a\n[Python function](python.md). [operations.md](operations.md) explains the "
        "methods.",
    ]
    for command in commands:
        parts += command_section(command, job_options)
    return "\n\n".join([*parts, "## Job options", option_table(job_options)]) + "\n"


def keyword(parameter: Declared) -> str:
    return str(parameter["name"].replace("-", "_"))


def annotation(parameter: Declared) -> str:
    kinds = {
        "number": ["float"],
        "integer": ["int"],
        "per_band": ["PerBand"],
        "flag": ["bool"],
        "matrix": ["Matrix"],
        "choice": [],
    }[parameter["kind"]]
    if parameter["choices"]:
        kinds.append(f"Literal[{', '.join(map(json.dumps, parameter['choices']))}]")
    return " | ".join(kinds) + ("" if parameter["required"] else " | None = None")


def docstring(command: Declared) -> str:
    def wrapped(text: str, indent: int) -> str:
        return textwrap.fill(text, 96, initial_indent=" " * indent, subsequent_indent=" " * indent)

    result = 'an array of points with "row", "column" and "response"'
    lines = [
        wrapped(f'"""{command["summary"]}.', 4),
        "\n    Parameters\n    ----------\n    src, dst",
        wrapped(
            "Two paths, for a job out of core that returns its summary. Or one array, for one that "
            f"returns {result if command['points'] else 'an array'}.",
            8,
        ),
    ]
    for parameter in command["parameters"]:
        text = f"{parameter['help']}."
        default = default_of(parameter)
        if parameter["kind"] == "flag":
            default = {"yes": "True", "no": "False"}.get(default, default)
        else:
            text += f" Give {takes(parameter)}.".replace(" with commas", "")
        text += " Or give an array." * (parameter["kind"] == "matrix")
        text += "" if parameter["required"] else f" Default: {default}."
        lines += [f"    {keyword(parameter)}", wrapped(text.replace(" --", " "), 8)]
    return "\n".join([*lines, '    **options\n        As `run` takes them.\n    """'])


def function(command: Declared) -> str:
    name, parameters = command["name"], command["parameters"]

    def signature(src: str, dst: str, options: str, result: str) -> str:
        keywords = [f"{keyword(p)}: {annotation(p)}" for p in parameters]
        lines = [f"src: {src}", f"dst: {dst}", *["*"] * bool(keywords), *keywords]
        listed = "".join(f"    {line},\n" for line in [*lines, f"**options: {options}"])
        return f"def {name}(\n{listed}) -> {result}:"

    passed = [f'"{name}"', "src", "dst", "options"]
    passed += [f"{keyword(p)}={keyword(p)}" for p in parameters]
    return "\n".join(
        [
            f"@overload\n{signature('Name', 'Name', 'Unpack[FileOptions]', 'Summary')} ...",
            f"@overload\n{signature('Array', 'None = None', 'Unpack[ArrayOptions]', 'Array')} ...",
            signature("Name | Array", "Name | None = None", "Any", "Summary | Array"),
            docstring(command),
            "    return operate(\n" + "".join(f"        {word},\n" for word in passed) + "    )",
        ]
    )


def module(commands: list[Declared]) -> str:
    operations = sorted((c for c in commands if "parameters" in c), key=lambda c: c["name"])
    names = "".join(f'    "{operation["name"]}",\n' for operation in operations)
    head = (
        f'"""A function for each operation.\n\n{NOTICE}\n"""\n\n'
        "from typing import Any, Literal, Unpack, overload\n\n"
        "from halotile._jobs import operate\n"
        "from halotile._options import ArrayOptions, FileOptions\n"
        "from halotile._types import Array, Matrix, Name, PerBand, Summary\n\n"
        f"__all__ = [\n{names}]"
    )
    return "\n\n\n".join([head, *map(function, operations)]) + "\n"


def options_module(options: list[Declared]) -> str:
    options = [option for option in options if option["name"] not in ("quiet", "json")]

    def fields(for_arrays: bool) -> str:
        chosen = [option for option in options if option["for_arrays"] == for_arrays]
        return "".join(f"    {keyword(o)}: {OPTION_TYPES[o['kind']]}\n" for o in chosen)

    kinds = "".join(f'    "{keyword(option)}": "{option["kind"]}",\n' for option in options)
    return (
        f'"""The job options, as keywords.\n\n{NOTICE}\n"""\n\n'
        "from collections.abc import Mapping, Sequence\n"
        "from typing import Literal, TypedDict\n\n"
        "from numpy.typing import DTypeLike\n\n"
        "from halotile._types import Name, Progress\n\n"
        f"KINDS = {{\n{kinds}}}\n\n\n"
        f"class JobOptions(TypedDict, total=False):\n{fields(True)}    progress: Progress\n\n\n"
        f"class FileOptions(JobOptions, total=False):\n{fields(False)}\n\n"
        "class ArrayOptions(JobOptions, total=False):\n"
        "    channel_axis: int | None\n    rgb: bool\n"
    )


def main() -> None:
    declared = declarations()
    made = {
        "docs/reference.md": reference(declared["commands"]),
        "python/halotile/_operations.py": module(declared["commands"]),
        "python/halotile/_options.py": options_module(declared["job_options"]),
    }
    for name, text in made.items():
        path = ROOT / name
        if "--check" not in sys.argv:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            sys.exit(f"{name} is stale; run scripts/generate.py")


if __name__ == "__main__":
    main()
