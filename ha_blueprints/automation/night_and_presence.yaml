blueprint:
  name: "Embody: night and presence"
  description: >-
    Turns night mode on at night and while nobody is home, and can mute microphones with it.
    A switch that you flip by hand stays so until the next such change.
  domain: automation
  input:
    night_switch:
      name: Night mode switch
      selector:
        entity:
          filter: {integration: mqtt, domain: switch}
    night_starts:
      name: Night starts
      default: "22:30:00"
      selector:
        time:
    night_ends:
      name: Night ends
      description: The same time as the start means no night.
      default: "07:00:00"
      selector:
        time:
    people:
      name: People
      description: Night mode is also on while all of them are out. Leave empty to go by time alone.
      default: []
      selector:
        entity:
          multiple: true
          filter: {domain: person}
    mute_switches:
      name: Mute switches
      description: These microphones are muted when night mode starts, and unmuted when it ends.
      default: []
      selector:
        entity:
          multiple: true
          filter: {integration: mqtt, domain: switch}

mode: restart

trigger_variables:
  people: !input people

triggers:
  - trigger: time
    at:
      - !input night_starts
      - !input night_ends
  - trigger: template
    value_template: &all_out >-
      {{ people != [] and people | map('states') | select('in', ['home', 'unknown', 'unavailable']) | list == [] }}
  - trigger: template
    value_template: "{{ people | select('is_state', 'home') | list != [] }}"
  - trigger: homeassistant
    event: start
    id: catch_up
  # Any automation was saved, perhaps this one.
  - trigger: event
    event_type: automation_reloaded
    id: saved
  # This one was switched on. `this` is none while it is being created.
  - trigger: template
    value_template: "{{ this is not none and is_state(this.entity_id, 'on') }}"
    id: saved

variables:
  night_switch: !input night_switch
  night_starts: !input night_starts
  night_ends: !input night_ends
  mute_switches: !input mute_switches
  cause: "{{ trigger.id | default('') }}"

conditions:
  - alias: A restart, or the saving of another automation, leaves alone what was set by hand
    condition: template
    value_template: >-
      {% set ran = state_attr(this.entity_id, 'last_triggered') %}
      {% if not ran %} True
      {% elif cause == 'saved' %} {{ ran < states[this.entity_id].last_changed }}
      {% elif cause == 'catch_up' %}
        {% set starts, ends, day = today_at(night_starts), today_at(night_ends), timedelta(days=1) %}
        {{ starts != ends and ran < [starts, ends, starts - day, ends - day] | select('le', now()) | max }}
      {% else %} True
      {% endif %}

actions:
  # A call to an unavailable switch is lost, so each one is set when it is there.
  - wait_template: "{{ has_value(night_switch) }}"
  - variables:
      all_out: *all_out
      is_night: >-
        {% set starts, ends = today_at(night_starts), today_at(night_ends) %}
        {{ starts <= now() < ends if starts <= ends else not ends <= now() < starts }}
      is_quiet: "{{ is_night or all_out }}"
      pending: "{{ [night_switch] + mute_switches }}"
  - alias: Catching up by day does not open a microphone that was muted by hand
    condition: "{{ is_quiet or is_state(night_switch, 'on') or cause not in ['catch_up', 'saved'] }}"
  - repeat:
      while: "{{ pending != [] }}"
      sequence:
        - wait_template: "{{ pending | select('has_value') | list != [] }}"
        - variables:
            present: "{{ pending | select('has_value') | list }}"
            pending: "{{ pending | reject('in', present) | list }}"
        - action: "switch.turn_{{ 'on' if is_quiet else 'off' }}"
          target:
            entity_id: "{{ present }}"
