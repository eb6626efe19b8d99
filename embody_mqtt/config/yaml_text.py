"""YAML as people type it, turned into mappings, lists and text.

Every scalar stays text, and the schema converts it: YAML's own guesses turn `off` into false and the
colour `001122` into 594. PyYAML's messages quote the file, secrets included, so none is passed on.
"""

import re
from typing import Any

import yaml

from embody_mqtt.config.yaml_aliases import check_aliases
from embody_mqtt.errors import ConfigError
from embody_mqtt.protocol.vocabulary import Mood, State

_NO_VALUE = ("", "~", "null", "Null", "NULL")
_SECRET_KEYS = ("password", "token", "api_key")
_COLOUR_KEYS = ("color", *State, *Mood)
_QUOTE_IT = "put the value in single quotes"
_COMMENT = re.compile(r"[ \t]*#\S")
# To YAML, a bare `#1e3a5f` starts a comment.
_BARE_COLOUR = re.compile(
    rf"((?:^|[{{,])[ ]*(?:{'|'.join(_COLOUR_KEYS)}):[ \t]+)(#[0-9a-f]{{6}})(?=[ \t]*(?:[,}}#]|$))",
    re.IGNORECASE | re.MULTILINE,
)


def quote_colours(text: str) -> str:
    return _BARE_COLOUR.sub(r'\1"\2"', text)


def parse(text: str) -> dict[str, Any]:
    """Raises ConfigError, to which the caller adds the file's name."""
    text = quote_colours(text)
    try:
        root = yaml.compose(text, yaml.BaseLoader)
        if root is None:
            return {}
        check_aliases(root)
        settings = _plain(root, (), text)
    except yaml.MarkedYAMLError as error:
        raise ConfigError(_describe(error, text)) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ConfigError(f"line {line}: remove the control character, and save the file as UTF-8") from None
    except RecursionError:
        raise ConfigError("its lists or sections are nested too deeply") from None
    if not isinstance(settings, dict | None):
        raise ConfigError("write it as `key: value` lines; `embody config init` writes an example")
    return settings or {}


def _plain(node: yaml.Node, keys: tuple[str, ...], text: str) -> object:
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, keys, text) for item in node.value]
    if isinstance(node, yaml.ScalarNode):
        if _loses_text(node, keys, text):
            raise _error_at(node, keys, f"YAML drops a part of this value; {_QUOTE_IT}")
        return None if node.value in _NO_VALUE and not node.style else node.value
    mapping = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _error_at(key, keys, f"YAML reads the brackets as structure; {_QUOTE_IT}")
        if key.value in mapping:
            raise _error_at(key, (*keys, key.value), "this key appears twice; merge the two")
        mapping[key.value] = _plain(value, (*keys, key.value), text)
    return mapping


def _loses_text(node: yaml.ScalarNode, keys: tuple[str, ...], text: str) -> bool:
    """Whether YAML takes a part of a bare value for a comment, a tag or an anchor."""
    if node.style or not keys:
        return False
    runs_into_comment = _COMMENT.match(text, node.end_mark.index) is not None
    if keys[-1] in _SECRET_KEYS:
        return runs_into_comment or text[node.start_mark.index : node.end_mark.index] != node.value
    return runs_into_comment and not node.value and keys[-1].lower() in ("name", *_COLOUR_KEYS)


def _error_at(node: yaml.Node, keys: tuple[str, ...], cure: str) -> ConfigError:
    return ConfigError(": ".join(filter(None, [f"line {node.start_mark.line + 1}", ".".join(keys), cure])))


def _describe(error: yaml.MarkedYAMLError, text: str) -> str:
    # An open quote or bracket is noticed lines after it began.
    began = error.context_mark if re.search("quoted|flow|simple key", error.context or "") else None
    mark = began or error.problem_mark
    number = mark.line if mark else 0
    line = "".join(text.splitlines()[number : number + 1])
    key = re.match(r"\s*([a-z_]+):", line)
    if "\t" in line:
        cure = "YAML allows no tabs; use spaces"
    elif "single document" in (error.context or ""):
        cure = "a second document starts here; remove the ---"
    else:
        cure = (
            "not valid YAML; check the indentation and the space after each colon here and just above, "
            "and put a value with punctuation in single quotes"
        )
    return ": ".join(filter(None, [f"line {number + 1}", key and key[1], cure]))
