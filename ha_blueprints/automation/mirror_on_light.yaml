blueprint:
  name: "Embody: mirror on a light"
  description: >-
    Colours a light by the persona's state, or by its mood when it is at rest, and then puts the
    light back as it was. A light that was off goes off again, but may remember the last colour.
    A light that you change meanwhile stays as you set it. In night mode the light is left alone.
  domain: automation
  input:
    state_sensor:
      name: State sensor
      selector:
        entity:
          filter: {integration: mqtt, domain: sensor, device_class: enum}
    mood_sensor:
      name: Mood sensor
      selector:
        entity:
          filter: {integration: mqtt, domain: sensor}
    light:
      name: Light
      description: One light, or a group of them.
      selector:
        entity:
          filter: {domain: light}
    brightness:
      name: Brightness
      default: 60
      selector:
        number: {min: 1, max: 100, unit_of_measurement: "%"}
    patience:
      name: Patience
      description: The light is put back when the persona has been unavailable for this long.
      default: 10
      selector:
        number: {min: 1, max: 120, unit_of_measurement: s}
    at_night:
      name: Also in night mode
      default: false
      selector:
        boolean:

mode: parallel

triggers:
  - trigger: state
    entity_id:
      - !input state_sensor
      - !input mood_sensor
    to: null
  # It may have dropped out while it was borrowed.
  - trigger: state
    entity_id: !input light
    from: unavailable
  # A scene does not outlive Home Assistant.
  - trigger: homeassistant
    event: shutdown
    id: shutdown

variables:
  state_sensor: !input state_sensor
  mood_sensor: !input mood_sensor
  light: !input light
  brightness: !input brightness
  at_night: !input at_night
  # Night mode is the persona's only switch.
  night_switches: >-
    {{ [] if at_night else device_entities(device_id(state_sensor) or '') | select('match', 'switch[.]') | list }}
  watched: "{{ [state_sensor, mood_sensor] + night_switches }}"
  # Each lamp has a scene of its own, for as long as it is borrowed.
  saved: scene.embody_before_
  state_colours:
    listening: [0, 221, 255]
    speaking: [0, 200, 83]
    waiting: [255, 109, 0]
    working: [128, 0, 255]
    thinking: [255, 176, 0]
    error: [255, 23, 68]
  mood_colours:
    happy: [255, 193, 7]
    excited: [255, 109, 0]
    loving: [255, 45, 120]
    playful: [0, 229, 255]
    curious: [124, 77, 255]
    sad: [41, 98, 255]
    surprised: [234, 234, 234]
    concerned: [255, 112, 67]

conditions:
  - alias: One run holds the light through a turn. A second one means that Home Assistant is stopping
    condition: template
    value_template: "{{ trigger.id == 'shutdown' or not state_attr(this.entity_id, 'current') }}"

actions:
  - alias: Hold a shutdown until the other run has put the light back
    if:
      - condition: trigger
        id: shutdown
    then:
      - wait_template: "{{ state_attr(this.entity_id, 'current') == 1 }}"
        timeout: 10
      - stop: Home Assistant is stopping
  - variables:
      # The lamps that someone else has changed. They are left alone until the persona rests.
      taken: []
      # When each lamp was first told to take a colour.
      since: {}
  - repeat:
      sequence:
        - wait_template: >-
            {{ state_attr(this.entity_id, 'current') > 1 or watched | reject('has_value') | list == [] }}
          timeout: !input patience
        - variables:
            lamps: "{{ expand(light) | map(attribute='entity_id') | select('has_value') | list }}"
        # A lamp reports late, and a colour only roughly. So a report that follows our own call may have any colour.
        - &find_changes
          variables:
            changed: >-
              {% set found = namespace(lamps=[]) %}
              {% for lamp in expand(lamps) if states[saved ~ lamp.object_id] is not none
                   and lamp.last_updated.timestamp() > since.get(lamp.entity_id, 0) %}
                {% set is_our_call = lamp.context.id == context.id %}
                {% set rgb, level = lamp.attributes.get('rgb_color'), lamp.attributes.get('brightness') %}
                {% set near = namespace(any=is_our_call or not rgb or lamp.attributes.supported_color_modes == ['color_temp']) %}
                {% for ours in (state_colours.values() | list) + (mood_colours.values() | list) if not near.any %}
                  {% set scale, own = 255 / ours | max, 255 / [rgb | max, 1] | max %}
                  {% set near.any = (ours[0] * scale - rgb[0] * own) | abs + (ours[1] * scale - rgb[1] * own) | abs
                                    + (ours[2] * scale - rgb[2] * own) | abs < 60 %}
                {% endfor %}
                {% set is_by_another = not is_our_call and lamp.entity_id in since
                                       and (lamp.context.user_id or lamp.context.parent_id) %}
                {% if is_by_another or lamp.state != 'on' or not near.any or (level and (level / 2.55 - brightness) | abs > 10) %}
                  {% set found.lamps = found.lamps + [lamp.entity_id] %}
                {% endif %}
              {% endfor %}
              {{ found.lamps }}
        - alias: It may only be fading, or slow to report
          if: "{{ changed != [] }}"
          then:
            - delay: 1
            - *find_changes
        - repeat:
            for_each: "{{ changed }}"
            sequence:
              - &forget
                action: scene.delete
                target:
                  entity_id: "{{ saved ~ repeat.item.split('.')[1] }}"
                continue_on_error: true
        - variables:
            taken: "{{ taken + changed | select('in', since) | list }}"
            lamps: "{{ lamps | reject('in', taken) | list }}"
            seen: "{{ watched | map('states') | list }}"
            colour: &colour >-
              {% if state_attr(this.entity_id, 'current') > 1 or night_switches | select('is_state', 'on') | list %} []
              {% elif states(state_sensor) in ['idle', 'away'] %} {{ mood_colours.get(states(mood_sensor), []) }}
              {% else %} {{ state_colours.get(states(state_sensor), []) }}
              {% endif %}
        - if: "{{ colour == [] }}"
          then:
            - variables:
                taken: []
                since: {}
                put_back_at: "{{ now().timestamp() }}"
                borrowed: >-
                  {% set found = namespace(lamps=[]) %}
                  {% for lamp in lamps if states[saved ~ lamp.split('.')[1]] is not none %}
                    {% set found.lamps = found.lamps + [lamp] %}
                  {% endfor %}
                  {{ found.lamps }}
            - repeat:
                for_each: "{{ borrowed }}"
                sequence:
                  - &put_back
                    action: scene.turn_on
                    target:
                      entity_id: "{{ saved ~ repeat.item.split('.')[1] }}"
                    continue_on_error: true
            - alias: A slow lamp still reports our colour, so a turn that comes now keeps the same scenes
              repeat:
                while: >-
                  {{ borrowed != [] and colour == [] and (repeat.first or wait.completed)
                     and state_attr(this.entity_id, 'current') == 1 }}
                sequence:
                  - wait_template: &news >-
                      {{ state_attr(this.entity_id, 'current') > 1 or watched | map('states') | list != seen }}
                    timeout: 2
                  - variables:
                      seen: "{{ watched | map('states') | list }}"
                      colour: *colour
            - alias: A scene skips a lamp that has yet to report our colour, so such a lamp gets it again
              if: "{{ colour == [] }}"
              then:
                - *find_changes
                - repeat:
                    for_each: "{{ borrowed | reject('in', changed) | list }}"
                    sequence:
                      - variables:
                          reported: "{{ states[repeat.item].last_updated.timestamp() }}"
                      - *put_back
                      - wait_template: "{{ states[repeat.item].last_updated.timestamp() > reported }}"
                        timeout: 1
            - alias: A new turn saves afresh any lamp that someone has changed since
              repeat:
                for_each: >-
                  {{ borrowed if colour == [] else expand(borrowed) | rejectattr('context.id', 'eq', context.id)
                                                   | selectattr('last_updated', 'gt', as_datetime(put_back_at))
                                                   | map(attribute='entity_id') | list }}
                sequence:
                  - *forget
        - if: "{{ colour != [] }}"
          then:
            - repeat:
                for_each: "{{ lamps }}"
                sequence:
                  - condition: "{{ states[saved ~ repeat.item.split('.')[1]] is none }}"
                  - action: scene.create
                    data:
                      scene_id: "{{ saved.split('.')[1] ~ repeat.item.split('.')[1] }}"
                      snapshot_entities: "{{ [repeat.item] }}"
            - variables:
                since: "{{ dict(dict.fromkeys(lamps, now().timestamp()), **since) }}"
            - action: light.turn_on
              target:
                entity_id: "{{ lamps }}"
              data:
                rgb_color: "{{ colour }}"
                brightness_pct: !input brightness
              continue_on_error: true
            - wait_template: *news
      until: >-
        {{ colour == [] and (state_attr(this.entity_id, 'current') > 1 or watched | map('states') | list == seen) }}
