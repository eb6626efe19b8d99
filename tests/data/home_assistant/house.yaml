light:
  - platform: slow_devices
media_player:
  - platform: slow_devices
switch:
  - platform: slow_devices
