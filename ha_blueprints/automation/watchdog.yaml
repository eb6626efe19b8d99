blueprint:
  name: "Embody: watchdog"
  description: Tells you when the persona is offline, has no agent, or stays in one state for too long.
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

mode: parallel

trigger_variables:
  state_sensor: !input state_sensor
  offline_states: !input offline_states

triggers:
  - trigger: template
    value_template: >-
      {% set pulse = device_entities(device_id(state_sensor) or '') | select('search', '_alive$') | list %}
      {{ states(state_sensor) in offline_states
         or pulse | map('states') | select('in', offline_states) | list | count > 0 }}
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

actions:
  - if:
      - condition: trigger
        id: start
    then:
      - wait_template: "{{ states(state_sensor) not in offline_states }}"
        timeout: !input offline_for
      - if: "{{ wait.completed }}"
        then:
          - stop: The persona is online
  - variables:
      problem: "{{ 'stuck' if trigger.id | default('') == 'stuck' else 'offline' }}"
      message: >-
        {% set name = device_name(state_sensor) or state_sensor %}
        {% if problem == 'stuck' %} {{ name }} is stuck in the state "{{ states(state_sensor) }}".
        {% elif is_state(state_sensor, 'away') %} {{ name }} has no agent.
        {% else %} {{ name }} is offline.
        {% endif %}
  - sequence: !input alarm
