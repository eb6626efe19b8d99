blueprint:
  name: Announce
  description: >-
    A script that has the persona say something. In quiet hours only urgent messages are sent.
    It returns `result`: `sent`, `quiet`, `offline`, `unconfirmed`, or `refused` with the cause in `error`.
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
        options: &moods [neutral, happy, excited, loving, playful, curious, sad, surprised, concerned]
  room:
    name: Room
    description: A node's id, such as kitchen. Without it, the default node speaks.
    selector:
      text:

variables:
  persona: !input persona
  quiet_from: !input quiet_from
  quiet_until: !input quiet_until
  moods: *moods

sequence:
  - variables:
      topic: "{{ state_attr(persona, 'topic') }}"
      is_urgent: "{{ urgent | default(false) | bool }}"
      is_quiet: >-
        {% set start, end = today_at(quiet_from), today_at(quiet_until) %}
        {{ start <= now() < end if start <= end else not end <= now() < start }}
      say_id: "ha-{{ context.id }}-{{ now().strftime('%H%M%S%f') }}"
      # The persona could not read such a command, and so could not answer it.
      mistake: >-
        {% set text, node = message | default('') | string, room | default('', true) | string | trim %}
        {% if not text | trim %} the message is empty
        {% elif text.encode() | length > 32768 %} the message is longer than 32 KiB
        {% elif node is not match('[A-Za-z0-9_-]{0,64}$') %} the room is not a node's id, such as kitchen
        {% elif mood | default('neutral', true) | lower not in moods %} the mood is not one of {{ moods | join(', ') }}
        {% endif %}
      outcome: >-
        {{ {'result': 'refused', 'error': mistake} if mistake else {'result': 'offline'} if not topic
           else {'result': 'quiet'} if is_quiet and not is_urgent else none }}
  - if: "{{ outcome is none }}"
    then:
      - action: mqtt.publish
        data:
          topic: "{{ topic }}/cmd/say"
          qos: 1
          payload: >-
            {{ {'id': say_id, 'text': message | string, 'urgent': is_urgent, 'mood': mood | default(none, true),
                'node': room | default('', true) | string | trim or none} | to_json }}
      # Retained, and so not missed. A director from an earlier release gives no answer.
      - wait_for_trigger:
          - trigger: mqtt
            topic: "{{ topic }}/answers/{{ say_id }}"
        timeout: 5
      - variables:
          outcome: >-
            {% set error = wait.completed and wait.trigger.payload_json.error %}
            {{ {'result': 'unconfirmed'} if not wait.completed else {'result': 'sent'} if not error
               else {'result': 'quiet'} if error.startswith('night mode') else {'result': 'refused', 'error': error} }}
  - stop: Finished
    response_variable: outcome
