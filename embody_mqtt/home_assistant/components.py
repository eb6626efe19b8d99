"""What the descriptions of the persona's and the nodes' entities have in common."""

from typing import Any

Entity = dict[str, Any]


def entity(platform: str, name: str, icon: str, **more: object) -> Entity:
    return {"platform": platform, "name": name, "icon": f"mdi:{icon}", **more}


def on_if(condition: str) -> str:
    return f"{{{{ 'ON' if {condition} else 'OFF' }}}}"
