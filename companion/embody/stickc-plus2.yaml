# M5StickC Plus2: 240x135, and no power chip.
packages: [!include m5stick.yaml, !include buzzer.yaml]

display:
  - id: !extend lcd
    model: ST7789V
    dc_pin: 14
    reset_pin: {number: 12, ignore_strapping_warning: true}
    dimensions: {width: 135, height: 240, offset_width: 52, offset_height: 40}

# On its battery, it stays on only while this pin is high.
switch:
  - {platform: gpio, id: power_hold, pin: 4, restore_mode: ALWAYS_ON, setup_priority: 1100}

output:
  - {platform: ledc, id: backlight, pin: 27, channel: 0}

sensor:
  - {platform: adc, id: battery_volts, pin: 38, attenuation: 12db, update_interval: 20s, filters: [multiply: 2.0]}
