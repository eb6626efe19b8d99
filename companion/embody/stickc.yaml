# M5StickC: 160x80, and no buzzer.
substitutions: {font_size: "12"}
packages: [!include m5stick.yaml, !include axp192.yaml]

display:
  - id: !extend lcd
    model: ST7735
    dc_pin: 23
    reset_pin: 18
    dimensions: {width: 80, height: 160, offset_width: 26, offset_height: 1, pad_width: 26, pad_height: 1}

script:
  - id: chirp
    then: []
