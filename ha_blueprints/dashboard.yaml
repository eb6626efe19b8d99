# `embody install home-assistant --url URL` adds this dashboard, with the entity ids that your persona has.
# To paste it into a raw configuration editor instead, replace each `assistant_` with the start of those ids.
# They are in lower case, with underscores: `mini_me_` for the persona mini-me, and `jarvis_` for Jarvis.
views:
  - title: Persona
    type: sections
    max_columns: 3
    sections:
      - type: grid
        cards:
          - type: picture-entity
            entity: image.assistant_face
            show_name: false
            show_state: false
          # For the live face, put this in place of the card above. See docs/home-assistant.md.
          # - type: iframe
          #   url: http://HOST:8830/?token=VIEW_ONLY_TOKEN
          #   aspect_ratio: 60%
          - type: entities
            entities:
              - { entity: text.assistant_ask_box, name: Ask }
          # Inside one HTML paragraph, and escaped, the agent's words stay text: no image in them is fetched.
          - type: markdown
            content: >-
              {% set state = states('sensor.assistant_answer') %}
              {%- set text = state_attr('sensor.assistant_answer', 'text') or '' %}
              {%- set waits = {'asking': 'Thinking…', 'unavailable': 'Offline.', 'unknown': 'The answer shows here.'} -%}
              {%- set asked = state_attr('sensor.assistant_answer', 'asked') or '' -%}
              <p>{% if asked %}<b>{{ (asked | string).split() | join(' ') | e }}</b><br>{% endif %}
              {%- if state in waits %}<i>{{ waits[state] }}</i>{% else %}
              {%- for line in (text | string).splitlines() %}{{ line | e }}<br>{% endfor %}{% endif %}</p>
      - type: grid
        cards:
          - type: tile
            entity: binary_sensor.assistant_needs_attention
            name: Needs you
            color: orange
          - type: tile
            entity: binary_sensor.assistant_agent_connected
            name: Agent
            color: green
          - type: entities
            show_header_toggle: false
            entities:
              - { entity: sensor.assistant_state, name: State }
              - { entity: sensor.assistant_activity, name: Activity }
              - { entity: sensor.assistant_tool, name: Tool }
              - { entity: select.assistant_mood, name: Mood }
              - { entity: select.assistant_expression, name: Expression }
              - { entity: switch.assistant_night_mode, name: Night mode }
              - { entity: button.assistant_stop, name: Stop }
              - { entity: button.assistant_deny, name: Deny the approval }
      - type: grid
        cards:
          - type: history-graph
            hours_to_show: 1
            entities:
              - { entity: sensor.assistant_state, name: State }
              - { entity: sensor.assistant_mood, name: Mood }
