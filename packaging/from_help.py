"""Writes the man page and the shell completions from `depthwire --help`.

    from_help.py DEPTHWIRE MAN_PAGE BASH ZSH FISH
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

Rows = list[tuple[str, str]]

MAN_ENDING = r""".SH ENVIRONMENT
.TP
.B DEPTHWIRE_TOKEN
the token of server and clients, in place of the one in the configuration folder
.TP
.B DEPTHWIRE_REALSENSE
the file of librealsense, where the system does not find it
.TP
.B DEPTHWIRE_CPU
caps the kernels in use: scalar, avx2, avx512 or neon
.SH FILES
.TP
.I $XDG_CONFIG_HOME/depthwire
the configuration folder, with the token and the certificate; by default under ~/.config
.SH EXIT STATUS
0 for success, 1 for a failure, 2 for a wrong call,
3 if the command finished but frames that it should have saved are missing.
"""


@dataclass
class Help:
    """One --help text: the usage line, the paragraphs after it, and its tables by heading."""

    usage: str
    paragraphs: list[str]
    tables: dict[str, Rows]

    def table(self, start: str) -> Rows:
        return [row for name, rows in self.tables.items() if name.startswith(start) for row in rows]

    def names(self, start: str) -> list[str]:
        return [label for label, _ in self.table(start) if not label.startswith(" ")]


@dataclass
class Option:
    name: str
    takes_value: bool
    words: list[str]  # what the value may be
    takes_file: bool
    text: str


def parse_rows(lines: list[str]) -> Rows | None:
    """None unless each line is a label and a text, or goes on with the text above."""
    rows: Rows = []
    for line in lines:
        if row := re.fullmatch(r"  ( {0,2}\S.*?)(?:  +(\S.*))?", line):
            rows.append((row[1], row[2] or ""))
        elif rows and line.startswith(" " * 8):
            rows[-1] = (rows[-1][0], f"{rows[-1][1]} {line.strip()}".strip())
        else:
            return None
    return rows


def read_help(*command: str) -> Help:
    usage, *blocks = subprocess.check_output([*command, "--help"], text=True).strip().split("\n\n")
    result = Help(usage.removeprefix("Usage: "), [], {})
    for block in blocks:
        heading, *lines = block.split("\n")
        if heading.endswith(":") and (rows := parse_rows(lines)):
            result.tables[heading[:-1]] = rows
        elif not heading.startswith("'depthwire"):  # a pointer to other help
            result.paragraphs.append(block)
    return result


def source_words(overview: Help) -> list[str]:
    """How the names of sources begin, but for paths: kinect, tcp:// and so on."""
    starts = (re.match(r"[a-z]\w*(://)?", name) for name in overview.names("Sources"))
    return [start[0] for start in starts if start]


def options_of(command: Help, overview: Help) -> list[Option]:
    listed = {
        "CODEC": overview.names("Codecs"),
        "CHAIN": [*overview.names("Stages"), "none"],
        "depth,color": ["depth", "color", "depth,color"],
        "--profile": overview.names("Profiles"),
    }
    options: dict[str, Option] = {}
    for label, text in command.table("Options") + command.table("Source options"):
        name, _, value = label.partition(" ")
        words = listed.get(value) or listed.get(name) or re.findall(r"\b[a-z][\w-]*", value)
        takes_file = bool(re.search("FILE|PEM|FOLDER|DIR", value))
        option = Option(name[2:], bool(value), [] if takes_file else words, takes_file, text)
        options.setdefault(name, option)  # two drivers may share a name
    return list(options.values())


# ---- The man page ----


def roff(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def roff_rows(rows: Rows) -> list[str]:
    return [f".TP\n\\fB{roff(label)}\\fR\n{roff(text)}" for label, text in rows]


def roff_paragraph(paragraph: str) -> str:
    lines = paragraph.split("\n")
    return "\n".join(
        [".PP", *(f".nf\n{roff(x)}\n.fi" if x.startswith(" ") else roff(x) for x in lines)]
    )


def man_page(version: str, overview: Help, commands: dict[str, Help]) -> str:
    source_options = {
        heading: rows
        for command in commands.values()
        for heading, rows in command.tables.items()
        if heading.startswith("Source options")
    }
    shared = {**source_options, **overview.tables}
    lines = [f'.TH DEPTHWIRE 1 "" "{version}"', ".nh\n.ad l"]
    lines += [".SH NAME", rf"depthwire \- {overview.paragraphs[0].rstrip('.')}"]
    lines += [".SH SYNOPSIS", roff(overview.usage), ".SH COMMANDS"]
    for command in commands.values():
        lines += [f".SS {roff(command.usage)}", *map(roff_paragraph, command.paragraphs)]
        for heading, rows in command.tables.items():
            if heading not in shared:
                lines += [".PP", roff(f"{heading}:"), *roff_rows(rows)]
        if command.table("Source options"):
            lines += [".PP", "It also takes the source options."]
    for heading, rows in shared.items():
        if heading != "Commands":
            title, _, remark = heading.partition(", ")
            lines += [f".SH {title.upper()}", *([roff(f"{title} {remark}:")] if remark else [])]
            lines += roff_rows(rows)
    return "\n".join([*lines, MAN_ENDING])


# ---- Completions ----


def quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def bash(commands: Rows, sources: list[str], options: dict[str, list[Option]]) -> str:
    values = [
        f"    {name}/--{option.name}) words={quoted(' '.join(option.words))}"
        f"{'' if option.takes_file else ' && compopt +o default 2>/dev/null'} ;;"
        for name in options
        for option in options[name]
        if option.takes_value
    ]
    names = [
        f"    {name}/*) words={quoted(' '.join('--' + option.name for option in options[name]))} ;;"
        for name in options
    ]
    cases = "\n".join(values + names)
    return f"""_depthwire() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} words=
    case ${{COMP_WORDS[1]}}/${{COMP_WORDS[COMP_CWORD - 1]}} in
    run/--) mapfile -t COMPREPLY < <(compgen -c -- "$word") && return ;;
{cases}
    esac
    if ((COMP_CWORD == 1)); then
        words='{" ".join(name for name, _ in commands)} --help --version'
    elif [[ $words == --* && $word != -* ]]; then
        words='{" ".join(word for word in sources if ":" not in word)}'
        mapfile -t COMPREPLY < <(compgen -W "$words" -f -- "$word")
        compopt -o filenames 2>/dev/null
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _depthwire depthwire
"""


def zsh(commands: Rows, sources: list[str], options: dict[str, list[Option]]) -> str:
    def spec(option: Option) -> str:
        text = re.sub(r"([][:\\])", r"\\\1", option.text)
        if not option.takes_value:
            return quoted(f"--{option.name}[{text}]")
        action = "_files" if option.takes_file else f"({' '.join(option.words)})"
        return quoted(f"--{option.name}=[{text}]:value:{action}")

    operand = quoted(f'*:operand:{{compadd {" ".join(sources)}; _files}}')
    cases = "\n".join(
        f"{name}) _arguments -S {' '.join(map(spec, options[name]))} {operand} ;;"
        for name in options
    )
    return f"""#compdef depthwire
if ((CURRENT == 2)); then
    local -a names=({" ".join(quoted(f"{name}:{text}") for name, text in commands)})
    _describe command names
    return
fi
shift words
((CURRENT--))
case $words[1] in
{cases}
esac
"""


def fish(commands: Rows, sources: list[str], options: dict[str, list[Option]]) -> str:
    lines = [f"-n __fish_use_subcommand -f -a {name} -d {quoted(text)}" for name, text in commands]
    lines.append(f"-n 'not __fish_use_subcommand' -a '{' '.join(sources)}'")
    for name in options:
        for option in options[name]:
            value = "-r" if option.takes_file else f"-x -a {quoted(' '.join(option.words))}"
            lines.append(
                f"-n '__fish_seen_subcommand_from {name}' -l {option.name} "
                f"{value if option.takes_value else ''} -d {quoted(option.text)}"
            )
    return "".join(f"complete -c depthwire {line}\n" for line in lines)


def main(depthwire: str, man_path: str, *completion_paths: str) -> None:
    overview = read_help(depthwire)
    commands = {name: read_help(depthwire, name) for name in overview.names("Commands")}
    version = subprocess.check_output([depthwire, "--version"], text=True).strip()
    Path(man_path).write_text(man_page(version, overview, commands), "utf-8")
    options = {name: options_of(command, overview) for name, command in commands.items()}
    for shell, path in zip((bash, zsh, fish), completion_paths, strict=True):
        Path(path).write_text(
            shell(overview.table("Commands"), source_words(overview), options), "utf-8"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
