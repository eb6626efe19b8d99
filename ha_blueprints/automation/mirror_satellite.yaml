blueprint:
  name: "Embody: mirror a voice satellite"
  description: The persona's face and lights listen, think and speak along with an Assist satellite.
  domain: automation
  input:
    state_sensor:
      name: State sensor
      selector:
        entity:
          filter: {integration: mqtt, domain: sensor, device_class: enum}
    satellite:
      name: Satellite
      selector:
        entity:
          filter: {domain: assist_satellite}
    ttl:
      name: Longest state
      description: The persona lets go after this long, should the satellite or Home Assistant hang.
      default: 120
      selector:
        number: {min: 1, max: 3600, unit_of_measurement: s, mode: box}

mode: restart

triggers:
  - trigger: state
    entity_id: !input satellite
    to: null

variables:
  state_sensor: !input state_sensor
  satellite: !input satellite
  ttl: !input ttl
  shown_as: {listening: listening, processing: thinking, responding: speaking}

actions:
  - wait_template: "{{ state_attr(state_sensor, 'topic') is not none }}"
    timeout: !input ttl
    continue_on_timeout: false
  - action: mqtt.publish
    data:
      topic: "{{ state_attr(state_sensor, 'topic') }}/cmd/state"
      qos: 1
      # `away` withdraws this source alone. An id has at most 64 characters.
      payload: >-
        {{ {
          'state': shown_as.get(states(satellite), 'away'),
          'source': 'ha-' ~ satellite.split('.')[1][-61:],
          'ttl': ttl,
        } | to_json }}
