"""The first release of embody-mqtt, run from its own source with today's libraries.

A checkout may have no history, so the source is kept in an archive, which this command made:

    git archive a0d1e89 embody_mqtt hermes_plugin face mosquitto \\
        ':!embody_mqtt/director/portraits/minnie' | xz -9e > tests/data/release-0.1.0.tar.xz
"""

import subprocess
import sys
import tarfile
from pathlib import Path

ARCHIVE = Path(__file__).parents[1] / "data" / "release-0.1.0.tar.xz"
_INSTALLED_AS = {
    "face": "embody_mqtt_face",
    "hermes_plugin": "embody_mqtt_hermes",
    "mosquitto": "embody_mqtt_mosquitto",
}


class Release:
    """With `env`, the `embody` command of tests/peers/embody.py is the released one."""

    def __init__(self, folder):
        with tarfile.open(ARCHIVE) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(folder)
        for name, installed in _INSTALLED_AS.items():
            (folder / name).rename(folder / installed)
        self.folder = folder
        self.env = {"PYTHONPATH": str(folder)}
        version = [sys.executable, "-P", "-m", "embody_mqtt", "--version"]
        assert subprocess.check_output(version, env=self.env, text=True) == "embody-mqtt 0.1.0\n"
