"""Runs the command in a fork of this process, which spares each test the time of its imports.

A line of stdin is a JSON list: the folder, the files for stdout and stderr, and the arguments.
The answer is a line with the exit status.
"""

import json
import os
import signal
import sys

from bayescost_cli.cli import main

os.environ |= {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}  # as `main` would first

import bayescost_cli.cli.app
import bayescost_cli.commands.decide.run  # noqa: F401

for line in sys.stdin:
    folder, out, err, *sys.argv = json.loads(line)
    if (child := os.fork()) == 0:
        os.chdir(folder)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(os.open(out, os.O_WRONLY), 1)
        os.dup2(os.open(err, os.O_WRONLY), 2)
        signal.alarm(300)  # ends a command that hangs
        main()
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
