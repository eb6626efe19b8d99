# M5StickC Plus: 240x135.
packages: [!include m5stick.yaml, !include axp192.yaml, !include buzzer.yaml]

display:
  - id: !extend lcd
    model: ST7789V
    dc_pin: 23
    reset_pin: 18
    dimensions: {width: 135, height: 240, offset_width: 52, offset_height: 40}
