blueprint:
  name: Announce
  description: >-
    A script that has the persona say something. In quiet hours only urgent messages are sent.
    It returns `result`: `sent`, `quiet` or `offline`.
  domain: script
  homeassistant:
    min_version: 2025.4.0
  input:
    persona:
      name: Persona
      description: Its State sensor.
      selector:
        entity:
          filter: {integration: mqtt, domain: sensor, device_class: enum}
    quiet_from:
      name: Quiet from
      default: "22:00:00"
      selector:
        time:
    quiet_until:
      name: Quiet until
      description: For no quiet hours, give the same time twice.
      default: "07:00:00"
      selector:
        time:

mode: queued
max: 20

fields:
  message:
    name: Message
    required: true
    selector:
      text: {multiline: true}
  urgent:
    name: Urgent
    description: Said next, even in quiet hours and night mode.
    selector:
      boolean:
  mood:
    name: Mood
    selector:
      select:
        options: [neutral, happy, excited, loving, playful, curious, sad, surprised, concerned]
  room:
    name: Room
    description: A node's id, such as kitchen. Without it, the default node speaks.
    selector:
      text:

variables:
  persona: !input persona
  quiet_from: !input quiet_from
  quiet_until: !input quiet_until

sequence:
  - variables:
      topic: "{{ state_attr(persona, 'topic') }}"
      is_urgent: "{{ urgent | default(false) | bool }}"
      is_quiet: >-
        {% set start, end = today_at(quiet_from), today_at(quiet_until) %}
        {{ start <= now() < end if start <= end else not end <= now() < start }}
      outcome:
        result: "{{ 'offline' if not topic else 'quiet' if is_quiet and not is_urgent else 'sent' }}"
  - if: "{{ outcome.result == 'sent' }}"
    then:
      - action: mqtt.publish
        data:
          topic: "{{ topic }}/cmd/say"
          qos: 1
          payload: >-
            {{ {'text': message | string, 'urgent': is_urgent, 'mood': mood | default(none, true),
                'node': room | default('') | string or none} | to_json }}
  - stop: Finished
    response_variable: outcome
