# Paste this into a new dashboard's raw configuration editor.
# Replace each `assistant` with your persona.id.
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
          - type: tile
            entity: binary_sensor.assistant_needs_attention
            name: Needs you
            color: orange
          - type: tile
            entity: binary_sensor.assistant_agent_connected
            name: Agent
            color: green
      - type: grid
        cards:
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
