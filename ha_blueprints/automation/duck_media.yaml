blueprint:
  name: "Embody: duck media"
  description: >-
    Lowers whatever is playing while the persona listens or speaks, then gives each player its own
    volume back. A player that someone turns up meanwhile keeps the new volume.
  domain: automation
  input:
    state_sensor:
      name: State sensor
      selector:
        entity:
          filter: {integration: mqtt, domain: sensor, device_class: enum}
    players:
      name: Media players
      selector:
        entity:
          multiple: true
          filter: {domain: media_player}
    share:
      name: Lowered volume
      description: As a share of each player's own volume.
      default: 30
      selector:
        number: {min: 0, max: 90, unit_of_measurement: "%"}
    pause:
      name: Pause
      description: The volume returns after this much quiet, so that it does not pump within a conversation.
      default: 2
      selector:
        number: {min: 0.5, max: 60, step: 0.5, unit_of_measurement: s}

mode: parallel

triggers:
  - trigger: state
    entity_id: !input state_sensor
    to: [listening, speaking]
  - trigger: homeassistant
    event: shutdown
    id: shutdown

variables:
  state_sensor: !input state_sensor
  players: !input players
  share: !input share
  talking: [listening, speaking]

conditions:
  - alias: One run holds the volumes through overlapping turns
    condition: template
    value_template: "{{ trigger.id == 'shutdown' or not state_attr(this.entity_id, 'current') }}"

actions:
  - alias: Hold a shutdown until the other run has given the volumes back
    if:
      - condition: trigger
        id: shutdown
    then:
      - wait_template: "{{ state_attr(this.entity_id, 'current') == 1 }}"
        timeout: 10
      - stop: Home Assistant is stopping
  - repeat:
      while: "{{ states(state_sensor) in talking and state_attr(this.entity_id, 'current') == 1 }}"
      sequence:
        - variables:
            ducked: >-
              {% set found = namespace(players=[]) %}
              {% for player in players if is_state(player, 'playing') and state_attr(player, 'volume_level') %}
                {% set own = state_attr(player, 'volume_level') %}
                {% set found.players = found.players + [{'id': player, 'own': own, 'low': (own * share / 100) | round(2)}] %}
              {% endfor %}
              {{ found.players }}
        - if: "{{ ducked == [] }}"
          then:
            - stop: Nothing is playing
        - repeat:
            for_each: "{{ ducked }}"
            sequence:
              - action: media_player.volume_set
                target:
                  entity_id: "{{ repeat.item.id }}"
                data:
                  volume_level: "{{ repeat.item.low }}"
                continue_on_error: true
        - repeat:
            sequence:
              - wait_for_trigger:
                  - trigger: state
                    entity_id: !input state_sensor
                    to: null
                  - trigger: homeassistant
                    event: shutdown
                timeout: !input pause
            until: >-
              {{ wait.trigger.platform == 'homeassistant' if wait.trigger
                 else states(state_sensor) not in talking }}
        - repeat:
            for_each: "{{ ducked }}"
            sequence:
              - alias: Not turned up by hand, allowing for players with coarse steps or late reports
                condition: >-
                  {% set volume = state_attr(repeat.item.id, 'volume_level') or 0 %}
                  {{ volume < repeat.item.low + 0.07 or volume == repeat.item.own }}
              - action: media_player.volume_set
                target:
                  entity_id: "{{ repeat.item.id }}"
                data:
                  volume_level: "{{ repeat.item.own }}"
                continue_on_error: true
        - alias: A new turn must not take a late report for the player's own volume
          wait_template: >-
            {% set late = namespace(any=false) %}
            {% for player in ducked %}
              {% set volume = state_attr(player.id, 'volume_level') %}
              {% set late.any = late.any or (volume is number and volume < (player.low + player.own) / 2) %}
            {% endfor %}
            {{ not late.any }}
          timeout: 10
