blueprint:
  name: Ask the agent from Assist
  description: Passes a question from Assist to the agent, and gives its answer.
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
    sentences:
      name: Sentences
      description: >-
        Each has some words of its own, then {question}, and no punctuation.
        A bare {question} would take every command away from Assist.
      default: ["ask the agent {question}"]
      selector:
        text: {multiple: true}
    patience:
      name: Time to wait
      default: 60
      selector:
        number: {min: 1, max: 280, unit_of_measurement: s, mode: box}
    speak:
      name: Also speak on the node
      default: false
      selector:
        boolean:
    offline_answer:
      name: Answer when the agent is offline
      default: The agent is offline.
      selector:
        text:
    error_answer:
      name: Answer when the agent fails
      description: The cause follows it.
      default: The agent could not answer.
      selector:
        text:
    timeout_answer:
      name: Answer when the time is up
      default: The agent has not answered yet.
      selector:
        text:

mode: parallel
max: 20

triggers:
  - trigger: conversation
    command: !input sentences

variables:
  persona: !input persona
  patience: !input patience
  speak: !input speak
  error_answer: !input error_answer
  topic: "{{ state_attr(persona, 'topic') }}"

actions:
  - if: "{{ not topic or is_state(persona, 'away') }}"
    then:
      - set_conversation_response: !input offline_answer
      - stop: The agent is offline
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
                  'text': trigger.slots.question | default(trigger.sentence, true) | string} | to_json }}
        - wait_for_trigger:
            - trigger: mqtt
              topic: "{{ topic }}/answers/{{ ask_id }}"
          timeout: "{{ [deadline - now().timestamp(), 1] | max }}"
      until: >-
        {{ not wait.trigger or now().timestamp() + 2 >= deadline
           or not (wait.trigger.payload_json.error or '').startswith('the agent is busy') }}
  - choose:
      - conditions: "{{ not wait.trigger }}"
        sequence:
          - set_conversation_response: !input timeout_answer
      - conditions: "{{ wait.trigger.payload_json.error is string }}"
        sequence:
          - set_conversation_response: "{{ error_answer }} ({{ wait.trigger.payload_json.error }})"
    default:
      # Assist would read Markdown's marks aloud: fences, headings, bullets, links, bold and code.
      - set_conversation_response: >-
          {{ wait.trigger.payload_json.text
             | regex_replace('(?m)^(```.*\\n?|#{1,6} +| *[*-] +)', '')
             | regex_replace('!?\\[([^\\[\\]\\n]+)\\]\\(https?:[^)\\s]+\\)', '\\1')
             | regex_replace('(\\*\\*|`)(\\S.*?)\\1', '\\2')
             | trim or 'Done.' }}
