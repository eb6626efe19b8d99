substitutions:
  name: embody-stick
  persona: assistant                 # persona.id
  node: library                      # the node.id whose microphone button A opens
  wifi_ssid: !secret wifi_ssid
  wifi_password: !secret wifi_password
  broker: !secret mqtt_broker
  mqtt_password: !secret companion_password
  ota_password: !secret ota_password
packages: [!include embody/stickc-plus2.yaml]   # or stickc.yaml, or stickc-plus.yaml
