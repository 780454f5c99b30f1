"""The manual's pages, and running what they show, in order, in one folder for each page.

| Block | Is |
|---|---|
| `console` | Commands and their output. A line `...` stands for the paragraphs that are left out |
| `python` | A part of one script. A `text` block after it is what it prints |
| `yaml` | The file that its opening comment names. One in `configs/` is shown, not written |
| `crontab` | Jobs that must succeed and print nothing |
"""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

from bayescost_cli.cli.app import run_app

from support import ROOT, Workspace

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
NEEDS_SPARK = ROOT / "docs/recipes/spark.md"  # tests/engines runs it

_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_FILE_NAME = re.compile(r"# ([\w./]+\.yaml)\n")
_CRON_JOB = re.compile(r"^(?:[\d*]+ +){5}cd \S+ && (.*)", re.MULTILINE)
_WITHOUT_A_SHELL = re.compile(r"bayescost (?:[^'|<>;&*$]|'[^']*')*")
_OMISSION = re.compile(r"^\.\.\.\n", re.MULTILINE)


@dataclass
class Example:
    source: str
    shown: str
    printed: str
    start: int  # of the shown output in the page

    @property
    def is_true(self):
        pattern = r"(?:.*\n)*?".join(map(re.escape, _OMISSION.split(self.shown)))
        return re.fullmatch(pattern, self.printed) is not None

    @property
    def renewed(self):
        """Give what was printed, or of an abridged output the paragraphs most like those that are shown."""
        if not _OMISSION.search(self.shown):
            return self.printed
        printed = _paragraphs(self.printed)
        kept = {_likest(each, printed) for each in _paragraphs(_OMISSION.sub("\n", self.shown))}
        if not _OMISSION.match(self.shown):
            kept.add(printed[0])
        runs = groupby(printed, key=kept.__contains__)
        return "".join("\n\n".join(run) + "\n" if is_kept else "...\n" for is_kept, run in runs)


def _paragraphs(text):
    return [each.strip("\n") for each in text.split("\n\n") if each.strip()]


def _likest(paragraph, candidates):
    def words(text):
        return re.findall(r"[a-z]+", text.lower())

    return max(candidates, key=lambda each: SequenceMatcher(None, words(paragraph), words(each)).ratio())


def blocks(page, language):
    return [found[2] for found in _BLOCK.finditer(page.read_text()) if found[1] == language]


def scratch_copy(folder):
    for name in ("sample_data", "configs"):
        shutil.copytree(ROOT / name, folder / name)
    return Workspace(folder)


def run_examples(page, work):
    if page == NEEDS_SPARK:
        return
    names, script, printed = {}, None, ""
    for block in _BLOCK.finditer(page.read_text()):
        language, text, start = block[1], block[2], block.start(2)
        if language == "console":
            for found in _COMMAND.finditer(text):
                yield Example(found[1], found[2], run_command(found[1], work), start + found.start(2))
        elif language == "python":
            script, printed = text, _run_python(text, names, work)
        elif language == "text" and script:
            yield Example(script, text, printed, start)
        elif language == "crontab":
            [job] = _CRON_JOB.findall(text)
            assert run_command(job.replace("\\%", "%"), work) == ""
        elif language == "yaml" and (name := _FILE_NAME.match(text)):
            if name[1].startswith("configs/"):
                without_title = re.sub(r"\A(#.*\n)*", "", work.read(name[1]))
                yield Example(name[1], text, name[0] + without_title, start)
            else:
                work.write(name[1], text)


def run_command(command, work):
    """Give stdout and stderr together. A command that may fail says so with `; echo $?`."""
    with tempfile.TemporaryFile("a+", buffering=1, encoding="utf-8") as output:
        if _WITHOUT_A_SHELL.fullmatch(command):
            status = _run_here(shlex.split(command.replace("\\\n", ""))[1:], work, output)
        else:
            with work.start(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as process:
                status = process.wait(timeout=300)
        output.seek(0)
        printed = output.read()
    assert status == 0, f"{command}\n{printed}"
    return printed


def _run_here(arguments, work, output):
    """Spare the start-up of a process. Rows are written to the descriptor, and messages to `sys.stderr`."""
    sys.stdout.flush()
    with chdir(work.folder), redirect_stdout(output), redirect_stderr(output), ExitStack() as undo:
        for descriptor in (1, 2):
            saved = os.dup(descriptor)
            undo.callback(os.close, saved)
            undo.callback(os.dup2, saved, descriptor)
            os.dup2(output.fileno(), descriptor)
        return run_app(arguments)


def _run_python(script, names, work):
    with chdir(work.folder), redirect_stdout(io.StringIO()) as output:
        exec(script, names)
    return output.getvalue()
