blueprint:
  name: Ask the agent from Assist
  description: >-
    Passes a question from Assist to the agent, and gives its answer. If the agent asks something back,
    Assist says so, and your next sentence for the agent is the reply.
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
    waiting_answer:
      name: Answer when the time is up, and the agent waits for a person
      default: The agent is waiting for someone to approve or answer something.
      selector:
        text:
    question_first:
      name: Answer when the agent still has an earlier question
      description: That question follows it.
      default: First, the agent has a question.
      selector:
        text:
    how_to_reply:
      name: Words after the agent's question
      description: Assist stops listening after an automation's answer, so the reply needs one of the sentences too.
      default: To reply, start with the same words as when you ask.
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
  waiting_answer: !input waiting_answer
  timeout_answer: !input timeout_answer
  question_first: !input question_first
  how_to_reply: !input how_to_reply
  topic: "{{ state_attr(persona, 'topic') }}"
  # Runs share no variables, so a scene's name records which question Assist has read out.
  told: "embody_told_{{ persona.split('.')[1] | slugify }}_question_"

actions:
  - if: "{{ not topic or is_state(persona, 'away') }}"
    then:
      - set_conversation_response: !input offline_answer
      - stop: The agent is offline
  - variables:
      deadline: "{{ now().timestamp() + patience }}"
      answer_topic: null
      asker: null
      answered: ""
      outcome: null

  - alias: Find the agent that waits for a reply, if one does
    sequence:
      - wait_for_trigger:
          - trigger: mqtt
            topic: "{{ topic }}/snapshot"
        timeout: 5
      - condition: "{{ wait.completed and (wait.trigger.payload_json.question or {}).get('kind') == 'choice' }}"
      - wait_for_trigger:
          - trigger: mqtt
            topic: "{{ topic }}/members/+"
            value_template: &question_id >-
              {{ 'question ' ~ value_json.question.id if value and value_json.get('question') else 'none' }}
            payload: "question {{ wait.trigger.payload_json.question.id }}"
        timeout: 5
      - variables:
          asker: "{{ wait.trigger.payload_json if wait.completed else none }}"

  - choose:
      - alias: A new ask would only queue behind that question, and these words are no reply to it
        conditions: "{{ asker is mapping and states.scene[told ~ asker.question.id] is none }}"
        sequence:
          - variables:
              outcome: "{{ {'question': asker.question, 'is_earlier': true} }}"
      - alias: These words are the reply
        conditions: "{{ asker is mapping }}"
        sequence:
          - action: mqtt.publish
            data:
              topic: "{{ topic }}/cmd/choose"
              qos: 1
              payload: >-
                {% set words = trigger.slots.question | default(trigger.sentence, true) | string %}
                {{ {'id': asker.question.id, 'choice': words, 'text': words} | to_json }}
          # The running ask is listed first. Unless its answer is kept, that goes only to whoever asked.
          - variables:
              answered: "question {{ asker.question.id }}"
              running: "{{ asker.get('asks', []) | first | default({}) }}"
              outcome: "{{ none if running.get('keep') else {'text': ''} }}"
              answer_topic: "{{ 'answers/' ~ running.get('id') }}"
  - repeat:
      for_each: "{{ states.scene | map(attribute='entity_id') | select('match', 'scene.' ~ told) | list }}"
      sequence:
        - action: scene.delete
          target:
            entity_id: "{{ repeat.item }}"
          continue_on_error: true

  - repeat:
      while: "{{ outcome is none }}"
      sequence:
        - if: "{{ answer_topic is none }}"
          then:
            - variables:
                answer_topic: "answers/ha-{{ context.id }}-{{ now().strftime('%H%M%S%f') }}"
            # `keep` retains the answer, which may come before the wait below has subscribed.
            - action: mqtt.publish
              data:
                topic: "{{ topic }}/cmd/ask"
                qos: 1
                payload: >-
                  {{ {'id': answer_topic.split('/')[1], 'keep': true, 'speak': speak,
                      'text': trigger.slots.question | default(trigger.sentence, true) | string} | to_json }}
        - wait_for_trigger:
            - trigger: mqtt
              topic: "{{ topic }}/{{ answer_topic }}"
            - trigger: mqtt
              topic: "{{ topic }}/members/+"
              value_template: >-
                {{ 'answers/' ~ value_json.asks[0].id
                   if value and value_json.get('asks') and (value_json.get('question') or {}).get('kind') == 'choice'
                   else 'none' }}
              payload: "{{ answer_topic }}"
          timeout: "{{ [deadline - now().timestamp(), 1] | max }}"
        - variables:
            got: "{{ wait.trigger.payload_json if wait.completed else {} }}"
            has_time: "{{ now().timestamp() + 2 < deadline }}"
        - choose:
            - alias: The queue is full. The agent drops a repeated id, so the next try has a new one
              conditions: "{{ has_time and (got.get('error') or '').startswith('the agent is busy') }}"
              sequence:
                - variables:
                    answer_topic: null
                - delay: 2
            - alias: The agent has yet to take the reply
              conditions: "{{ 'question' in got and 'question ' ~ got.question.id == answered }}"
              sequence:
                - variables:
                    outcome: "{{ none if has_time else {} }}"
                - delay: 0.3
          default:
            - variables:
                outcome: "{{ got }}"

  - choose:
      - conditions: "{{ 'question' in outcome }}"
        sequence:
          - action: scene.create
            data:
              scene_id: "{{ told ~ outcome.question.id }}"
              entities: "{{ {persona: 'waiting'} }}"
          - alias: The next run goes by the snapshot, which follows the agent's report
            wait_for_trigger:
              - trigger: mqtt
                topic: "{{ topic }}/snapshot"
                value_template: *question_id
                payload: "question {{ outcome.question.id }}"
            timeout: 5
          # An agent from an earlier release gives no `spoken`.
          - set_conversation_response: >-
              {% set asked = outcome.question %}
              {{ [question_first if 'is_earlier' in outcome else '', asked.get('spoken') or asked.text,
                  asked.choices | join(', ') ~ '.' if asked.get('choices') and not asked.get('spoken') else '',
                  how_to_reply] | select | join(' ') }}
      - conditions: "{{ outcome == {} }}"
        sequence:
          - set_conversation_response: "{{ waiting_answer if is_state(persona, 'waiting') else timeout_answer }}"
      - conditions: "{{ outcome.get('error') is string }}"
        sequence:
          - set_conversation_response: "{{ error_answer }} ({{ outcome.get('spoken_error') or outcome.error }})"
    default:
      # A director from an earlier release gives only `text`.
      - set_conversation_response: "{{ outcome.get('spoken', outcome.text) | trim or 'Done.' }}"
