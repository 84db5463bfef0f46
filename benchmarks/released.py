"""The first release, from git's history, to measure against in the same run."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

COMMIT = "4141a14"
_unpacked = []


def call(work, *arguments):
    """`work` with `scoreframe` meaning the release. Its process must not have imported it."""
    if not _unpacked:
        assert "scoreframe" not in sys.modules
        _unpacked.append(folder := TemporaryDirectory())
        root = Path(__file__).parents[1]
        archive = subprocess.check_output(["git", "archive", COMMIT, "src", "sql"], cwd=root)
        subprocess.run(["tar", "-x", "-C", folder.name], input=archive, check=True)
        sys.path.insert(0, str(Path(folder.name, "src")))
    return work(*arguments)
