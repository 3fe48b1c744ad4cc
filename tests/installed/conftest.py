import shutil
import sys

import pytest
from installing import ROOT, output, project_files


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A repository of the working tree's files. A build in the checkout would pick up what earlier builds left."""
    folder = tmp_path_factory.mktemp("source")
    for name in project_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    output("git", "init", cwd=folder)
    output("git", "add", ".", cwd=folder)
    output("git", "-c", "user.name=test", "-c", "user.email=", "commit", "--no-gpg-sign", "-m", "Copy", cwd=folder)
    return folder


@pytest.fixture(scope="session")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    output(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, source)
    (built,) = folder.iterdir()
    return built


@pytest.fixture
def folder(tmp_path):
    """For an environment of 700 MB, which pytest would otherwise keep."""
    yield tmp_path
    output("chmod", "-R", "u+w", tmp_path)
    shutil.rmtree(tmp_path)
