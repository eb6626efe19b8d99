"""A bound on YAML's aliases, with which a few lines can stand for gigabytes."""

from typing import Any

from embody_mqtt.errors import ConfigError

# What all the aliases of a file may stand for. Each key, value, list and section counts one more.
ALIAS_CHARACTERS = 100_000


def check_aliases(root: Any) -> None:
    """Takes a node of PyYAML or of ruamel, in which an alias is its anchor's own node. Raises ConfigError."""
    # None while a node is being measured.
    sizes: dict[int, int | None] = {}
    repeated = 0

    def measure(node: Any) -> int:
        nonlocal repeated
        if id(node) in sizes:
            size, where = sizes[id(node)], f"line {node.start_mark.line + 1}"
            if size is None:
                raise ConfigError(
                    f"{where}: it is nested without end; remove the alias that refers to itself"
                )
            repeated += size
            if repeated > ALIAS_CHARACTERS:
                raise ConfigError(
                    f"{where}: aliases (*name) may stand for at most {ALIAS_CHARACTERS:,} characters in all; "
                    "repeat this value less often"
                )
            return size
        sizes[id(node)] = None
        if node.id == "scalar":
            size = 1 + len(node.value)
        else:
            children = node.value if node.id == "sequence" else [each for pair in node.value for each in pair]
            size = 1 + sum(map(measure, children))
        sizes[id(node)] = size
        return size

    measure(root)
