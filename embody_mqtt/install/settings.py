"""One setting in a tree of YAML data: how to read it, write it, and take it out again."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, JsonValue

from embody_mqtt.install.steps import InstallError
from embody_mqtt.install.yaml_file import YamlFile

Keys = tuple[str, ...]


class Setting(BaseModel, frozen=True):
    """`value` belongs under `keys`. With an `item`, it says whether the list there holds that item."""

    keys: Keys
    value: JsonValue
    item: str | None = None

    def __str__(self) -> str:
        """Never the value, which may be a secret."""
        name = ".".join(self.keys)
        return f"{self.item} in {name}" if self.item else name

    def read(self, file: YamlFile) -> Any:
        found = look_up(file.data, self.keys)
        return (isinstance(found, list) and self.item in found) if self.item else found

    def write(self, file: YamlFile, value: JsonValue) -> None:
        """None removes the key."""
        section, key = file.section(*self.keys[:-1]), self.keys[-1]
        if self.item:
            items = self._own_list(file, section)
            if value:
                items.append(self.item)
            while not value and self.item in items:
                items.remove(self.item)
            if not items:
                # Emptied in place, a list with a comment would be written as YAML that is not valid.
                section[key] = []
        elif value is None:
            del section[key]
        else:
            section[key] = value

    def _own_list(self, file: YamlFile, section: dict[str, Any]) -> list[object]:
        key = self.keys[-1]
        items = section.get(key)
        if not isinstance(items, list | None):
            raise InstallError(f"{file.path}: {'.'.join(self.keys)}: write a list, such as [one, two]")
        # Through an anchor, a list may also stand under some other key, which must not change with it.
        if items is None or sum(leaf is items for leaf in _values(file.data)) > 1:
            items = section[key] = list(items or ())
        return items


def _values(data: object) -> Iterator[object]:
    yield data
    for child in data.values() if isinstance(data, dict) else ():
        yield from _values(child)


def listed(*keys: str, item: str) -> Setting:
    return Setting(keys=keys, item=item, value=True)


def unlisted(*keys: str, item: str) -> Setting:
    return Setting(keys=keys, item=item, value=False)


def look_up(data: object, keys: Keys) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def depth_reached(data: object, keys: Keys) -> int:
    """How many of the keys, from the first, are written in the data."""
    for depth, key in enumerate(keys):
        if not isinstance(data, dict) or key not in data:
            return depth
        data = data[key]
    return len(keys)


def leaves(data: dict[str, Any], above: Keys = ()) -> Iterator[Setting]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from leaves(value, (*above, key))
        elif value is not None:
            yield Setting(keys=(*above, key), value=value)
