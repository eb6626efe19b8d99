blueprint:
  name: React to an event
  description: When something happens in the house, the persona takes a mood and says a line.
  domain: automation
  homeassistant:
    min_version: 2025.4.0
  input:
    persona:
      name: Persona
      description: Its State sensor.
      selector:
        entity:
          filter: {integration: mqtt, domain: sensor, device_class: enum}
    when:
      name: When
      description: Changes to and from unavailable are ignored.
      selector:
        trigger:
    only_if:
      name: Only if
      default: []
      selector:
        condition:
    mood:
      name: Mood
      default: surprised
      selector:
        select:
          options: [neutral, happy, excited, loving, playful, curious, sad, surprised, concerned]
    line:
      name: Line
      description: Plain text, or a template that can use `trigger`. If it is empty, nothing is said.
      default: ""
      selector:
        template:
    room:
      name: Room
      description: A node's id, such as kitchen. Without it, the default node speaks.
      default: ""
      selector:
        text:
    cooldown:
      name: Cooldown
      description: For this long after a reaction, there is no other.
      default: {minutes: 1}
      selector:
        duration:

# A run lasts until the cooldown ends, and triggers that come during it are dropped.
mode: single
max_exceeded: silent

triggers: !input when

variables:
  persona: !input persona
  mood: !input mood
  room: !input room
  topic: "{{ state_attr(persona, 'topic') }}"

conditions:
  - "{{ topic is string }}"
  # An entity that comes back is no news. But a button is unknown until its first press.
  - >-
    {{ trigger.to_state is not defined or (
         trigger.from_state is not none and trigger.to_state is not none
         and trigger.to_state.state not in ['unavailable', 'unknown']
         and trigger.from_state.state != 'unavailable'
         and (trigger.from_state.state != 'unknown'
              or trigger.to_state.domain in ['button', 'event', 'input_button', 'scene', 'tag'])) }}
  - and: !input only_if

actions:
  - variables:
      line: !input line
  - action: mqtt.publish
    data:
      topic: "{{ topic }}/cmd/mood"
      qos: 1
      payload: "{{ mood }}"
  - if: "{{ line | string | trim != '' }}"
    then:
      - action: mqtt.publish
        data:
          topic: "{{ topic }}/cmd/say"
          qos: 1
          payload: "{{ {'text': line | string, 'mood': mood, 'node': room or none} | to_json }}"
  - delay: !input cooldown
