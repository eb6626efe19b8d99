# A board that is a PC. It takes "a 1", "b 0", "t EPOCH" or "shot NAME" on stdin, and prints its backlight and its chirps.
substitutions:
  name: stick
  persona: assistant
  node: desk
  broker: 127.0.0.1
  mqtt_password: only-for-tests
  pulse_ms: "4000"
  rest_ms: "1500"
packages: [!include embody/companion.yaml]

host:
external_components: [{source: ., components: [mqtt]}]
esphome:
  includes: [<poll.h>, <unistd.h>]

display:
  - {platform: snapshot, id: lcd, dimensions: {width: "${width}", height: "${height}"}}
binary_sensor:
  - {platform: template, id: button_a}
  - {platform: template, id: button_b}
sensor:
  - {platform: template, id: battery_volts, lambda: return 3.9;, update_interval: 1s}
output:
  - platform: template
    id: backlight
    type: float
    write_action: [lambda: 'dprintf(2, "backlight %.2f\n", state);']
script:
  - id: chirp
    then: [lambda: 'dprintf(2, "chirp\n");']
  - id: shoot
    parameters: {file: string}
    then:
      - component.update: lcd
      - snapshot.take: {id: lcd, filename: !lambda return file;}
interval:
  - interval: 10ms
    then:
      - lambda: |-
          pollfd input{0, POLLIN, 0};
          std::string line;
          for (char letter; poll(&input, 1, 0) > 0 && read(0, &letter, 1) == 1 && letter != '\n';) line += letter;
          if (line[0] == 'a') id(button_a).publish_state(line[2] == '1');
          if (line[0] == 'b') id(button_b).publish_state(line[2] == '1');
          if (line[0] == 't') embody::stick.set_clock(atof(line.c_str() + 2));
          if (line[0] == 's') id(shoot).execute(line.substr(5));
