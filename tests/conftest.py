import os
import shutil
import subprocess

import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture
def work(tmp_path):
    from support import Workspace

    return Workspace(tmp_path)


@pytest.fixture
def unprivileged():
    """What goes before a command, so that file modes bind it even where the tests run as root."""
    if os.geteuid():
        return ""
    prefix = "setpriv --bounding-set=-dac_override,-dac_read_search --inh-caps=-all"
    if not shutil.which("setpriv") or subprocess.run([*prefix.split(), "true"]).returncode:
        pytest.skip("root cannot give up its privileges here")
    return prefix
