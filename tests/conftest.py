import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture
def work(tmp_path):
    from support import Workspace

    return Workspace(tmp_path)
