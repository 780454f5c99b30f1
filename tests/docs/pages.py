"""The manual's pages, and running what they show.

A `console` block holds commands and their output, in which a line `...` stands for any lines.
A `python` block is a script. A `yaml` block that opens with a comment such as `# costs.yaml` is that file.
"""

import re
import shutil
import subprocess
from dataclasses import dataclass

from support import ROOT, Workspace

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_FILE_NAME = re.compile(r"# ([\w.]+\.yaml)\n")


@dataclass
class Example:
    command: str
    shown: str
    printed: str
    span: tuple[int, int]  # of the shown output in the page

    @property
    def is_true(self):
        lines = [
            r"(?:.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in self.shown.splitlines()
        ]
        return re.fullmatch("".join(lines), self.printed) is not None


def blocks(page, language):
    return [found[2] for found in _BLOCK.finditer(page.read_text()) if found[1] == language]


def scratch_copy(folder):
    for name in ("sample_data", "configs"):
        shutil.copytree(ROOT / name, folder / name)
    return Workspace(folder)


def run_examples(page, work):
    """A command that may fail says so with `; echo $?`."""
    for block in _BLOCK.finditer(page.read_text()):
        if block[1] == "yaml" and (name := _FILE_NAME.match(block[2])):
            work.write(name[1], block[2])
        for found in _COMMAND.finditer(block[2]) if block[1] == "console" else ():
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            with work.start(found[1], **streams) as process:
                printed = process.communicate(timeout=300)[0].decode()
            assert process.returncode == 0, f"{page.name}: {found[1]}\n{printed}"
            start = block.start(2) + found.start(2)
            yield Example(found[1], found[2], printed, (start, start + len(found[2])))
