import os
from pathlib import Path

import pytest

from lsqbench.measure.privacy import without_folders


def test_the_folders_of_every_path_go_even_with_spaces_in_them(tmp_path):
    (folder := tmp_path / "Private Folder" / "secret project").mkdir(parents=True)
    text = f"cannot copy {folder / 'w.txt'} to ({folder / 'new' / 'w.txt'}), sorry"
    assert without_folders(text) == "cannot copy .../w.txt to (.../new/w.txt), sorry".replace("/", os.sep)
    assert "Private" not in without_folders(repr(str(folder / "w.txt")))


def test_the_home_folder_goes_whole():
    assert without_folders(f"{Path.home()} is read-only") == "... is read-only"


@pytest.mark.parametrize("text", ["rows/cols is 3 / 4", "see https://example.org/usr/bin/x", "/no/such/place", "/\0/x"])
def test_other_text_stays(text):
    assert without_folders(text) == text
