"""The plugin as one folder that needs nothing from Hermes's environment but pydantic.

Our packages, paho, platformdirs and PyYAML become subpackages with relative imports. Putting them on
sys.path would shadow another plugin's paho.
"""

import re
import shutil
import tempfile
from collections.abc import Iterator
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from embody_mqtt.install.steps import InstallError
from embody_mqtt.safe_write import DRAFT

Bundle = dict[Path, bytes]

VENDOR = Path("_vendor")
_PLUGIN_PACKAGE = "embody_mqtt_hermes"
_AGENT_PARTS = {
    "__init__.py",
    "errors.py",
    "printable.py",
    "safe_write.py",
    "protocol",
    "persona",
    "speech",
    "config",
    "bus",
    "director",
    "home_assistant",
    "member.py",
    "agent",
}
# It needs websockets, and only `embody run` gives home commands.
_HOME_API = Path("home_assistant", "api.py")
# It needs Babel, and only code that makes or hears sound loads it.
_VERBAL = Path("speech", "verbal")
# Its command and its helpers for tests, which need pytest.
_PLATFORMDIRS_TOOLS = {"__main__.py", "pytest_plugin.py", "testing.py"}

_FROM = re.compile(rf"(?m)^([ \t]*from )(?:{_PLUGIN_PACKAGE}\b\.?|(?=(embody_mqtt|paho|platformdirs)\b))")
_IMPORT_AS = re.compile(r"(?m)^([ \t]*)import (paho[\w.]*)\.(\w+) as ")
_IMPORT_YAML = re.compile(r"(?m)^([ \t]*)import yaml$")


def build() -> Bundle:
    """The content of every file, by its path inside the plugin's folder."""
    files = dict(_files(_folder_of(_PLUGIN_PACKAGE)))
    for path, content in _files(_folder_of("embody_mqtt")):
        if path.parts[0] in _AGENT_PARTS and path != _HOME_API and _VERBAL not in path.parents:
            files[VENDOR / "embody_mqtt" / path] = content
    for path, content in _files(_folder_of("paho.mqtt")):
        files[VENDOR / "paho" / "mqtt" / path] = content
    for path, content in _files(_folder_of("yaml")):
        # Its C part is built for our Python, which need not be Hermes's. PyYAML works without it.
        if path.suffix == ".py" and path.name != "cyaml.py":
            files[VENDOR / "yaml" / path] = content
    for path, content in _files(_folder_of("platformdirs")):
        if path.name not in _PLATFORMDIRS_TOOLS:
            files[VENDOR / "platformdirs" / path] = content
    for folder, distribution in (("paho", "paho-mqtt"), ("platformdirs", "platformdirs"), ("yaml", "pyyaml")):
        for file in metadata.files(distribution) or ():
            if "licenses" in file.parts or file.name == "LICENSE":
                files[VENDOR / folder / "licenses" / file.name] = file.read_binary()
    files[VENDOR / "__init__.py"] = files[VENDOR / "paho" / "__init__.py"] = b""
    return {
        path: with_relative_imports(content.decode(), path).encode() if path.suffix == ".py" else content
        for path, content in files.items()
    }


def with_relative_imports(source: str, path: Path) -> str:
    to_plugin = "." * len(path.parts)
    source = _IMPORT_AS.sub(r"\1from \2 import \3 as ", source)
    source = _IMPORT_YAML.sub(rf"\1from {to_plugin}{VENDOR} import yaml", source)
    return _FROM.sub(lambda line: line[1] + to_plugin + (f"{VENDOR}." if line[2] else ""), source)


def is_in(folder: Path, bundle: Bundle) -> bool:
    return dict(_files(folder)) == bundle


def version_in(folder: Path) -> str | None:
    """None where the folder has no private copy of this package."""
    source = folder / VENDOR / "embody_mqtt" / "__init__.py"
    found = source.is_file() and re.search(r'__version__ = "(.+)"', source.read_text(encoding="utf-8"))
    return found[1] if found else None


def swap_in(folder: Path, bundle: Bundle) -> None:
    """Hermes never finds half a plugin, and a failure leaves the old one in place."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=DRAFT) as staging:
        # Hermes looks for plugins two levels down, so these lie on the third.
        new, old = Path(staging, "swap", "new"), Path(staging, "swap", "old")
        for path, content in bundle.items():
            (new / path).parent.mkdir(parents=True, exist_ok=True)
            (new / path).write_bytes(content)
        if replacing := is_there(folder):
            folder.rename(old)
        try:
            new.rename(folder)
        except BaseException:
            if replacing:
                old.rename(folder)
            raise


def is_there(folder: Path) -> bool:
    return folder.is_symlink() or folder.exists()


def remove(folder: Path) -> None:
    """Of a link to someone's checkout, only the link goes."""
    if folder.is_symlink() or folder.is_file():
        folder.unlink()
    else:
        shutil.rmtree(folder)


def _folder_of(package: str) -> Path:
    spec = find_spec(package)
    if not spec or not spec.origin:
        raise InstallError(f"the package {package} is missing; install embody-mqtt again")
    return Path(spec.origin).parent


def _files(folder: Path) -> Iterator[tuple[Path, bytes]]:
    for file in folder.rglob("*"):
        path = file.relative_to(folder)
        if file.is_file() and "__pycache__" not in path.parts:
            yield path, file.read_bytes()
