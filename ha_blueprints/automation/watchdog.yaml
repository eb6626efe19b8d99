blueprint:
  name: "Embody: watchdog"
  description: >-
    Tells you when the persona is offline, has no agent, or stays in one state for too long.
    Its notification goes when the persona recovers.
  domain: automation
  input:
    state_sensor:
      name: State sensor
      selector:
        entity:
          filter: {integration: mqtt, domain: sensor, device_class: enum}
    offline_for:
      name: Offline for
      description: A shorter outage is ignored.
      default: {minutes: 2}
      selector:
        duration:
    offline_states:
      name: What counts as offline
      default: [unavailable, away]
      selector:
        select:
          multiple: true
          options:
            - {value: unavailable, label: The persona is unavailable}
            - {value: away, label: No agent is connected}
    stuck_for:
      name: Stuck for
      default: {minutes: 15}
      selector:
        duration:
    stuck_states:
      name: States that should end
      default: [listening, speaking, working, thinking, error]
      selector:
        select:
          multiple: true
          options: [listening, speaking, waiting, working, thinking, error]
    alarm:
      name: Actions
      description: They can use the variables `problem` (`offline` or `stuck`) and `message`.
      default:
        - action: persistent_notification.create
          data:
            notification_id: "embody_watchdog_{{ state_sensor }}"
            title: Embody watchdog
            message: "{{ message }}"
      selector:
        action:
    all_clear:
      name: Actions on recovery
      description: They can use the same variables.
      default: []
      selector:
        action:

mode: parallel

trigger_variables:
  state_sensor: !input state_sensor
  offline_states: !input offline_states

triggers:
  - trigger: template
    value_template: &is_offline >-
      {% set pulse = device_entities(device_id(state_sensor) or '') | select('search', '_alive(_[0-9]+)?$') | list %}
      {{ ([state_sensor] + pulse) | map('states') | select('in', offline_states) | list != [] }}
    for: !input offline_for
  - trigger: state
    entity_id: !input state_sensor
    to: !input stuck_states
    for: !input stuck_for
    id: stuck
  # A persona that is offline from the start never changes to it.
  - trigger: homeassistant
    event: start
    id: start
  - trigger: event
    event_type: automation_reloaded
    id: saved

variables:
  cause: "{{ trigger.id | default('') }}"
  is_offline: *is_offline
  stuck_in: "{{ states(state_sensor) if cause == 'stuck' else '' }}"

conditions:
  - alias: Of all the automations that are saved, only this one counts
    condition: template
    value_template: >-
      {% set ran = state_attr(this.entity_id, 'last_triggered') %}
      {{ cause != 'saved' or not ran or ran < states[this.entity_id].last_changed }}
  - alias: A dead persona's last state is not a second problem
    condition: template
    value_template: "{{ not (cause == 'stuck' and is_offline) }}"

actions:
  - if: "{{ cause in ['start', 'saved'] }}"
    then:
      - wait_template: &has_recovered >-
          {% set pulse = device_entities(device_id(state_sensor) or '') | select('search', '_alive(_[0-9]+)?$') | list %}
          {{ ([state_sensor] + pulse) | map('states') | select('in', offline_states) | list == []
             and states(state_sensor) != stuck_in }}
        timeout: !input offline_for
      - if: "{{ wait.completed }}"
        then:
          # Saving this automation ends the run that would have done it.
          - &dismiss
            action: persistent_notification.dismiss
            data:
              notification_id: "embody_watchdog_{{ state_sensor }}"
          - stop: The persona is online
  - variables:
      problem: "{{ 'stuck' if cause == 'stuck' else 'offline' }}"
      message: >-
        {% set name = device_name(state_sensor) or state_sensor %}
        {% if problem == 'stuck' %} {{ name }} is stuck in the state "{{ stuck_in }}".
        {% elif is_state(state_sensor, 'away') %} {{ name }} has no agent.
        {% else %} {{ name }} is offline.
        {% endif %}
  - sequence: !input alarm
  - wait_template: *has_recovered
  - *dismiss
  - sequence: !input all_clear
