# The logic and the drawing. A board gives it: the display `lcd`, the buttons `button_a` and `button_b`,
# the output `backlight`, the sensor `battery_volts` and the script `chirp`. One that learns the time calls `set_clock`.
substitutions:
  root: embody
  port: "1883"
  mqtt_username: companion
  # Where this folder is, seen from the user's own file.
  folder: embody
  font_size: "17"
  pulse_ms: "25000"
  rest_ms: "20000"

esphome:
  name: ${name}
  includes: ["${folder}/persona.h", "${folder}/timers.h", "${folder}/face.h", "${folder}/screen.h", "${folder}/stick.h"]
  on_boot:
    - priority: 600
      then:
        - lambda: |-
            embody::stick.begin(id(bus), id(lcd), id(letters), "${root}/${persona}/", "${node}", {${pulse_ms}, ${rest_ms}});

logger:
  level: WARN

mqtt:
  id: bus
  broker: ${broker}
  port: ${port}
  username: ${mqtt_username}
  password: ${mqtt_password}
  clean_session: true
  reboot_timeout: 0s
  # Otherwise ESPHome retains its status, its logs and each entity's state.
  topic_prefix: null
  log_topic: null
  discovery: false
  discover_ip: false

font:
  - id: letters
    file: ${folder}/nunito.ttf
    size: ${font_size}
    bpp: 4
    glyphsets: [GF_Latin_Core]
    ignore_missing_glyphs: true

interval:
  - interval: 20ms
    then:
      - lambda: |-
          const auto wish = embody::stick.tick(millis(), id(bus).is_connected(), id(button_a).state, id(button_b).state);
          if (wish.is_new_brightness) id(backlight).set_level(wish.brightness);
          if (wish.chirps) id(chirp).execute();

display:
  - id: !extend lcd
    update_interval: 100ms
    lambda: embody::stick.draw(it, id(battery_volts).state);
