blueprint:
  name: Tell my phone
  description: >-
    Notifies a phone when the agent needs you, fails, or ends a long task.
    An approval comes with Approve and Deny, and its notification goes when the question does.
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
    phone:
      name: Phone
      selector:
        device:
          filter: {integration: mobile_app}
    on_question:
      name: When the agent needs me
      default: true
      selector:
        boolean:
    on_failure:
      name: When the agent fails
      default: true
      selector:
        boolean:
    long_task:
      name: When a task ends that took at least
      description: 0 turns this off.
      default: 120
      selector:
        number: {min: 0, max: 86400, unit_of_measurement: s, mode: box}
    root:
      name: Topic root
      description: Change it only if you have set mqtt.root.
      default: embody
      selector:
        text:

# In order, so that a notification is never cleared before it is sent.
mode: queued
max: 50

trigger_variables:
  root: !input root

# A trigger cannot read the sensor's topic, so these hear every persona and the actions pick ours.
triggers:
  # Retained, so what changed while Home Assistant was down is caught up with.
  - id: question
    trigger: mqtt
    topic: "{{ root }}/+/question"
    enabled: !input on_question
  - id: event
    trigger: mqtt
    topic: "{{ root }}/+/event"
  - id: button
    trigger: event
    event_type: mobile_app_notification_action
    enabled: !input on_question
  - id: lost
    trigger: state
    entity_id: !input persona
    to: unavailable
    for: {seconds: 5}
    enabled: !input on_question

variables:
  persona: !input persona
  phone: !input phone
  on_failure: !input on_failure
  long_task: !input long_task

conditions:
  - "{{ trigger.id != 'button' or (trigger.event.data.action | default('') | string).startswith(root ~ '/') }}"

actions:
  # The sensor is unavailable for a moment when the director changes.
  - wait_template: "{{ trigger.id == 'lost' or state_attr(persona, 'topic') is string }}"
    timeout: 2
    continue_on_timeout: false
  - variables:
      topic: "{{ state_attr(persona, 'topic') }}"
      name: "{{ device_name(persona) }}"
      question: null
  - choose:
      - alias: A button was pressed
        conditions: "{{ trigger.id == 'button' }}"
        sequence:
          - condition: template
            value_template: >-
              {{ trigger.event.data.action is match(topic ~ ' [A-Za-z0-9_-]{1,64} (approve|deny)$') }}
          # The agent ignores any id but that of its open question.
          - action: mqtt.publish
            data:
              topic: "{{ topic }}/cmd/answer"
              qos: 1
              payload: "{{ trigger.event.data.action.split(' ', 1)[1] }}"

      - alias: A turn ended
        conditions: "{{ trigger.id == 'event' and trigger.topic == topic ~ '/event' }}"
        sequence:
          - variables:
              kind: "{{ trigger.payload_json.event_type }}"
              seconds: "{{ trigger.payload_json.seconds | default(0) }}"
          - condition: template
            value_template: >-
              {{ (kind == 'turn_failed' and on_failure) or (kind == 'turn_finished' and 0 < long_task <= seconds) }}
          - domain: mobile_app
            type: notify
            device_id: !input phone
            title: >-
              {{ trigger.payload_json.agent | default(name) }}
              {{ 'has failed' if kind == 'turn_failed' else 'has finished' }}
            message: >-
              The task {{ 'failed after' if kind == 'turn_failed' else 'took' }}
              {{ '%d s' % seconds if seconds < 120 else '%d min' % (seconds / 60) }}.

      - alias: The question changed
        conditions: "{{ trigger.id == 'lost' or (trigger.id == 'question' and trigger.topic == topic ~ '/question') }}"
        sequence:
          - if: "{{ trigger.id == 'question' and trigger.payload != 'none' }}"
            then:
              # The question topic has only one line of it. The retained snapshot has it whole.
              - wait_for_trigger:
                  - trigger: mqtt
                    topic: "{{ topic }}/snapshot"
                timeout: 10
                continue_on_timeout: false
              - variables:
                  question: "{{ wait.trigger.payload_json.question }}"
              # If it has changed again, the next run deals with that.
              - condition: template
                value_template: "{{ question is mapping and trigger.payload.startswith(question.id ~ ' ') }}"
          - if: "{{ question is none or question.expires_in == 0 }}"
            then:
              - domain: mobile_app
                type: notify
                device_id: !input phone
                message: clear_notification
                data:
                  tag: "{{ persona }}"
              - stop: The question is gone
          - variables:
              # The Agents sensor, whatever it has been renamed to.
              lists: >-
                {{ expand(device_entities(device_id(persona))) | selectattr('attributes.agents', 'defined')
                   | map(attribute='entity_id') | first | default(persona) }}
          # It may hear of the question a moment after we do.
          - wait_template: >-
              {% set agents = state_attr(lists, 'agents') or [] %}
              {{ agents | length < 2 or question.id in agents | map(attribute='question') }}
            timeout: 2
          - variables:
              asker: >-
                {% set agents = state_attr(lists, 'agents') or [] %}
                {{ agents | selectattr('question', 'eq', question.id) | map(attribute='name') | first | default(name)
                   if agents | length > 1 else name }}
              is_apple: "{{ device_attr(phone, 'manufacturer') == 'Apple' }}"
              is_approval: "{{ question.kind == 'approval' and question.answerable }}"
              # A command that bodies may not approve comes as a notice, and may still be denied.
              can_deny: "{{ is_approval or (question.kind == 'notice' and 'deny' in question.choices) }}"
              # Nobody may approve what a notification cuts short.
              fits: "{{ question.text | length <= 300 and question.text.splitlines() | length <= 5 }}"
          - domain: mobile_app
            type: notify
            device_id: !input phone
            title: "{{ asker }} needs you"
            # Our words come first, because the app obeys a message such as command_dnd.
            # Android reads HTML and backslashes, which could hide a part of a command.
            message: >-
              {% set text = (question.text ~ (' (' ~ question.choices | join(', ') ~ ')'
                             if question.kind == 'choice' and question.choices else ''))
                            | truncate(300, true, '…', 0) -%}
              {{ 'Waiting:' if not is_approval else 'Allow this?' if fits else 'Too long to approve here:' }}
              {{ text if is_apple else text | replace('&', '&amp;') | replace('<', '&lt;') | replace('\\', '&#92;') }}
            data:
              tag: "{{ persona }}"
              priority: high
              ttl: 0
              # iOS reads the unlock flag as a boolean, and Android as a string.
              actions: >-
                {% set unlock = true if is_apple else 'true' %}
                {% set prefix = topic ~ ' ' ~ question.id %}
                {% set approve = {'action': prefix ~ ' approve', 'title': 'Approve', 'authenticationRequired': unlock} %}
                {% set deny = {'action': prefix ~ ' deny', 'title': 'Deny', 'authenticationRequired': unlock} %}
                {{ [approve, deny] if is_approval and fits else [deny] if can_deny else [] }}
