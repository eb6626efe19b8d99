"""The templates with which Home Assistant's entities read `timers`."""

# The recorder drops attributes above 16 KiB, so the list is cut short, and leaves out what reminders say.
_MOST_LISTED = 20
# A topic that was cleared holds no JSON.
_ALL = "(value_json | default([]))"


def _in_state(state: str) -> str:
    return f"({_ALL} | selectattr('state', 'eq', '{state}') | list)"


ANY_RINGS = _in_state("ringing")
COUNT = f"{{{{ {_ALL} | count }}}}"
LISTED = (
    "{% set listed = namespace(timers=[]) %}"
    f"{{% for timer in {_ALL}[:{_MOST_LISTED}] %}}"
    "{% set listed.timers = listed.timers + [dict(timer.items() | rejectattr(0, 'eq', 'text'))] %}"
    "{% endfor %}{{ {'timers': listed.timers} | to_json }}"
)
# The soonest comes first.
NEXT_END = f"{{{{ {_in_state('running')} | map(attribute='ends') | first | default(None) }}}}"
RINGING_IDS = f"{{{{ {{'ids': {ANY_RINGS} | map(attribute='id') | list}} | to_json }}}}"
ONLINE_WHILE_RINGING = f"{{{{ 'online' if {ANY_RINGS} else 'offline' }}}}"
# `cmd/stop` would end the agent's turn too. With its id, a press that comes late cancels no other timer, and
# without one, `cancel` takes all that ring.
END_RINGING = (
    "{% set ids = this.attributes.ids %}"
    "{{ dict({} if ids | count > 1 else {'id': ids | first}, action='cancel') | to_json }}"
)
