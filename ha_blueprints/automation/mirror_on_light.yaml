blueprint:
  name: "Embody: mirror on a light"
  description: >-
    Colours a light by the persona's state, or by its mood when it is at rest, and then puts the
    light back as it was. A light that was off goes off again, but may remember the last colour.
  domain: automation
  input:
    state_sensor:
      name: State sensor
      selector:
        entity:
          filter: {integration: mqtt, domain: sensor, device_class: enum}
    mood_sensor:
      name: Mood sensor
      selector:
        entity:
          filter: {integration: mqtt, domain: sensor}
    light:
      name: Light
      description: One light, or a group of them.
      selector:
        entity:
          filter: {domain: light}
    brightness:
      name: Brightness
      default: 60
      selector:
        number: {min: 1, max: 100, unit_of_measurement: "%"}
    patience:
      name: Patience
      description: The light is put back when the persona has been unavailable for this long.
      default: 10
      selector:
        number: {min: 1, max: 120, unit_of_measurement: s}

# Each run starts from what is true now. The saved scene exists for as long as the light is borrowed.
mode: restart

triggers:
  - trigger: state
    entity_id:
      - !input state_sensor
      - !input mood_sensor
    to: null
  # The scene does not outlive Home Assistant.
  - trigger: homeassistant
    event: shutdown
    id: shutdown

variables:
  state_sensor: !input state_sensor
  mood_sensor: !input mood_sensor
  light: !input light
  saved: "embody_before_{{ light.split('.')[1] }}"
  is_shutdown: "{{ trigger.id | default('') == 'shutdown' }}"
  state_colours:
    listening: [0, 221, 255]
    speaking: [0, 200, 83]
    waiting: [255, 109, 0]
    working: [128, 0, 255]
    thinking: [255, 176, 0]
    error: [255, 23, 68]
  mood_colours:
    happy: [255, 193, 7]
    excited: [255, 109, 0]
    loving: [255, 45, 120]
    playful: [0, 229, 255]
    curious: [124, 77, 255]
    sad: [41, 98, 255]
    surprised: [234, 234, 234]
    concerned: [255, 112, 67]

actions:
  - wait_template: "{{ is_shutdown or (has_value(state_sensor) and has_value(mood_sensor)) }}"
    timeout: !input patience
  - variables:
      colour: >-
        {% if is_shutdown %} []
        {% elif states(state_sensor) in ['idle', 'away'] %} {{ mood_colours.get(states(mood_sensor), []) }}
        {% else %} {{ state_colours.get(states(state_sensor), []) }}
        {% endif %}
      is_borrowed: "{{ states.scene[saved] is not none }}"
  - choose:
      - conditions: "{{ colour != [] and has_value(light) }}"
        sequence:
          - if: "{{ not is_borrowed }}"
            then:
              - action: scene.create
                data:
                  scene_id: "{{ saved }}"
                  snapshot_entities: "{{ expand(light) | map(attribute='entity_id') | list }}"
          - action: light.turn_on
            target:
              entity_id: !input light
            data:
              rgb_color: "{{ colour }}"
              brightness_pct: !input brightness
      - conditions: "{{ is_borrowed }}"
        sequence:
          - &put_back
            action: scene.turn_on
            target:
              entity_id: "scene.{{ saved }}"
            continue_on_error: true
          - condition: "{{ not is_shutdown }}"
          # A slow light still reports our colour, which a new turn must not save as its own.
          - delay: 2
          - wait_template: "{{ has_value(light) }}"
          - *put_back
          - action: scene.delete
            target:
              entity_id: "scene.{{ saved }}"
