import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
@pytest.mark.timeout(400)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_works_outside_the_checkout(source):
    done = subprocess.run([ROOT / "scripts" / "check-install", source], capture_output=True, text=True)
    assert done.returncode == 0 and "work" in done.stdout, done.stderr


def test_too_old_a_python_gets_the_cure(tmp_path, monkeypatch):
    (tmp_path / "scripts").mkdir()
    for name in ("run", "setup.sh"):
        (tmp_path / "scripts" / name).write_text((ROOT / "scripts" / name).read_text())
    # It fails the version check, as an old Python does.
    monkeypatch.setenv("PYTHON", "false")
    done = subprocess.run(["bash", tmp_path / "scripts" / "run"], capture_output=True, text=True)
    assert done.returncode == 1 and "Python 3.11 or newer" in done.stderr
