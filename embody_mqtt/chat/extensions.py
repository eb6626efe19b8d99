"""The user's own commands: the public functions of the Python files in one folder."""

import inspect
import sys
from collections.abc import Callable, Container
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from embody_mqtt.chat.session import Command


def load_extensions(folder: Path, taken: Container[str], warn: Callable[[str], object]) -> dict[str, Command]:
    commands: dict[str, Command] = {}
    for path in sorted(folder.glob("[!._]*.py")):
        try:
            functions = _functions_in(path)
        except (Exception, SystemExit) as error:
            warn(f"Skipped the extension {path}: {type(error).__name__}: {error}")
            continue
        if not functions:
            warn(f"Skipped the extension {path}: it has no function of the form name(chat, argument)")
        for name, function in functions.items():
            if name in taken or name in commands:
                warn(f"Skipped /{name} of {path}: that command exists already")
            else:
                commands[name] = function
    return commands


def _functions_in(path: Path) -> dict[str, Command]:
    # A name of its own, so that a file called json.py hides no library.
    spec = spec_from_file_location(f"embody_extension_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return {
        name: function
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == spec.name
        and not name.startswith("_")
        and list(inspect.signature(function).parameters)[:1] == ["chat"]
    }
