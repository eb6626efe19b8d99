blueprint:
  name: Ask the agent
  description: >-
    A script that asks the agent and returns `text` and `error`.
    `error` is null, `offline`, `timeout`, `stopped`, or the agent's own words.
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
    patience:
      name: Time to wait
      description: This includes the time behind other asks.
      default: 300
      selector:
        number: {min: 1, max: 3600, unit_of_measurement: s, mode: box}
    speak:
      name: Also speak on the node
      default: false
      selector:
        boolean:

mode: parallel
max: 20

fields:
  question:
    name: Question
    required: true
    selector:
      text: {multiline: true}

variables:
  persona: !input persona
  patience: !input patience
  speak: !input speak
  topic: "{{ state_attr(persona, 'topic') }}"

sequence:
  - variables:
      refusal: >-
        {{ 'the question is empty' if not question | default('') | string | trim
           else 'the question is longer than 32 KiB' if (question | string).encode() | length > 32768
           else 'offline' if not topic or is_state(persona, 'away') else '' }}
  - if: "{{ refusal != '' }}"
    then:
      - variables:
          answer: {text: "", error: "{{ refusal }}"}
      - stop: Not asked
        response_variable: answer
  - variables:
      deadline: "{{ now().timestamp() + patience }}"
  # An agent with a full queue refuses the ask. It drops a repeated id, so each try has a new one.
  - repeat:
      sequence:
        - delay: "{{ 0 if repeat.first else 2 }}"
        - variables:
            ask_id: "ha-{{ context.id }}-{{ now().strftime('%H%M%S%f') }}"
        # `keep` retains the answer, which may come before the wait below has subscribed.
        - action: mqtt.publish
          data:
            topic: "{{ topic }}/cmd/ask"
            qos: 1
            payload: >-
              {{ {'id': ask_id, 'keep': true, 'speak': speak,
                  'text': question | string} | to_json }}
        - wait_for_trigger:
            - trigger: mqtt
              topic: "{{ topic }}/answers/{{ ask_id }}"
          timeout: "{{ [deadline - now().timestamp(), 1] | max }}"
      until: >-
        {{ not wait.trigger or now().timestamp() + 2 >= deadline
           or not (wait.trigger.payload_json.error or '').startswith('the agent is busy') }}
  # One template for the whole mapping: on its own, a text such as 42 would become a number.
  - variables:
      answer: >-
        {{ {'text': wait.trigger.payload_json.text, 'error': wait.trigger.payload_json.error} if wait.trigger
           else {'text': '', 'error': 'timeout'} }}
  - alias: A question that nobody answers would hold up every later ask
    if: "{{ not wait.trigger and is_state(persona, 'waiting') }}"
    then:
      - action: mqtt.publish
        data:
          topic: "{{ topic }}/cmd/stop"
          qos: 1
          payload: "{{ {'id': ask_id} | to_json }}"
  - stop: Asked
    response_variable: answer
