"""Edit a user's YAML file, and leave the rest of it as it was typed."""

import re
import sys
from collections.abc import Callable
from difflib import SequenceMatcher
from io import StringIO
from pathlib import Path
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.representer import RoundTripRepresenter

from embody_mqtt.config.yaml_aliases import check_aliases
from embody_mqtt.errors import ConfigError
from embody_mqtt.safe_write import back_up, write_atomically

_TEXT = "tag:yaml.org,2002:str"
_FLOAT = "tag:yaml.org,2002:float"


class YamlFile:
    """Change `data`, then call `save()`. A missing file starts empty. Raises ConfigError.

    `repair` mends the text before it is parsed, for a file whose reader takes more than YAML.
    """

    def __init__(self, path: Path, repair: Callable[[str], str] = str) -> None:
        self.path = path
        try:
            # Bytes, so that the line ends are known.
            typed = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
        except OSError as error:
            raise ConfigError(f"{path}: cannot read it ({error.strerror})") from None
        except UnicodeDecodeError:
            raise ConfigError(f"{path}: save the file as UTF-8") from None
        self._newline = "\r\n" if "\r\n" in typed else "\n"
        text = repair(typed.replace("\r\n", "\n"))
        self._yaml = _in_the_style_of(text)
        try:
            loaded = self._yaml.load(text)
        except YAMLError as error:
            # The library's message quotes the line, which may hold a secret.
            mark = getattr(error, "problem_mark", None)
            where = f"line {mark.line + 1}: " if mark else ""
            raise ConfigError(f"{path}: {where}not valid YAML, or a repeated key; correct it first") from None
        except ConfigError as error:
            raise ConfigError(f"{path}: {error}") from None
        except RecursionError:
            raise ConfigError(f"{path}: its lists or sections are nested too deeply") from None
        if not isinstance(loaded, CommentedMap | None):
            raise ConfigError(f"{path}: write it as `key: value` lines")
        # ruamel keeps comments only beside data.
        comments = re.findall(r"(?m)^[ \t]*(?:#.*\n?|\n)", text) if loaded is None else []
        self._preamble = "".join(line.rstrip("\n") + "\n" for line in comments)
        self.data: dict[str, Any] = CommentedMap() if loaded is None else loaded
        self._typed, self._untouched = text, self._dump(self.data)
        self._saved = self.text()

    def section(self, *keys: str) -> dict[str, Any]:
        """The mapping under these keys, made if it is missing or empty."""
        mapping = self.data
        for key in keys:
            if mapping.get(key) is None:
                mapping[key] = CommentedMap()
            mapping = mapping[key]
            if not isinstance(mapping, dict):
                raise ConfigError(f"{self.path}: {key}: this is a section; put `key: value` lines under it")
        return mapping

    def text(self) -> str:
        """What `save()` would write."""
        dumped = self._dump(self.data)
        # ruamel respells a few things, such as `null` and the spaces in `{ a: b }`. Undo that where
        # the result still reads the same.
        spared = _with_typed_lines(dumped, self._untouched, self._typed)
        try:
            same = self._dump(_in_the_style_of(self._typed).load(spared)) == dumped
        except YAMLError:
            same = False
        return (spared if same else dumped).replace("\n", self._newline)

    @property
    def changed(self) -> bool:
        return self.text() != self._saved

    def save(self, mode: int | None = None) -> Path | None:
        """Write the file if `data` has changed. Returns the backup, if one was made."""
        if not self.changed:
            return None
        backup = back_up(self.path) if self.path.exists() else None
        self._saved = self.text()
        write_atomically(self.path, self._saved, mode)
        return backup

    def _dump(self, data: object) -> str:
        stream = StringIO()
        if data:
            self._yaml.dump(data, stream)
        return self._preamble + stream.getvalue()


def _with_typed_lines(edited: str, untouched: str, typed: str) -> str:
    """Put the user's own spelling back on each line that the edit left alone."""
    new, old, own = edited.splitlines(), untouched.splitlines(), typed.splitlines()
    spelling: dict[int, str] = {}
    for _, start, end, own_start, own_end in SequenceMatcher(None, old, own, autojunk=False).get_opcodes():
        if end - start == own_end - own_start:
            spelling.update(zip(range(start, end), own[own_start:own_end], strict=True))
    for start, new_start, length in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks():
        for step in range(length):
            new[new_start + step] = spelling.get(start + step, old[start + step])
    return "".join(f"{line}\n" for line in new)


class Bare(str):
    """A scalar that the user typed without quotes, and that YAML 1.1 and 1.2 read differently."""


class _Number(float):
    """ruamel would rewrite the colour `1e3456` as `.inf`."""

    typed: str


def _is_text_to_readers(text: str) -> bool:
    """ruamel speaks YAML 1.2, where `off` is text. The readers speak 1.1, where it is false."""
    return bool(yaml.resolver.Resolver().resolve(yaml.ScalarNode, text, (True, False)) == _TEXT)  # type: ignore[no-untyped-call]


class _Constructor(RoundTripConstructor):
    def construct_document(self, node: Any) -> Any:
        check_aliases(node)
        return super().construct_document(node)

    def construct_text(self, node: ScalarNode) -> object:
        text = self.construct_scalar(node)
        return Bare(text) if type(text) is str and not _is_text_to_readers(text) else text

    def construct_number(self, node: ScalarNode) -> _Number:
        number = _Number(self.construct_yaml_float(node))
        number.typed = node.value
        return number


class _Representer(RoundTripRepresenter):
    def represent_text(self, text: str) -> ScalarNode:
        bare = isinstance(text, Bare) or _is_text_to_readers(text)
        return self.represent_scalar(_TEXT, str(text), style=None if bare else '"')

    def represent_number(self, number: _Number) -> ScalarNode:
        return self.represent_scalar(_FLOAT, number.typed)


_Constructor.add_constructor(_TEXT, _Constructor.construct_text)
_Constructor.add_constructor(_FLOAT, _Constructor.construct_number)
_Representer.add_representer(_Number, _Representer.represent_number)
_Representer.add_representer(str, _Representer.represent_text)
_Representer.add_representer(Bare, _Representer.represent_text)


def _in_the_style_of(text: str) -> YAML:
    editor = YAML()
    editor.Constructor, editor.Representer = _Constructor, _Representer
    editor.preserve_quotes = True
    editor.width = sys.maxsize
    keys, dashes = _first_indent(text, r"[^\s#-]") or 2, _first_indent(text, "- ")
    dashes = keys if dashes is None else dashes
    editor.indent(mapping=keys, sequence=dashes + 2, offset=dashes)
    return editor


def _first_indent(text: str, start: str) -> int | None:
    """How far the first line that begins with `start` stands in from the key above it."""
    found = re.search(rf"(?m)^( *)[\w-]+: *(?:#.*)?\n(?: *(?:#.*)?\n)*\1( *){start}", text)
    return len(found[2]) if found else None
