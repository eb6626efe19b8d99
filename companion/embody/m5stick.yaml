# What the three sticks share.
packages: [!include companion.yaml]

esp32:
  variant: esp32
  framework: {type: esp-idf}

wifi:
  ssid: ${wifi_ssid}
  password: ${wifi_password}
  reboot_timeout: 0s

ota:
  - platform: esphome
    password: ${ota_password}

# For a timer that was set before the stick came on. The stick does without, if no server answers.
time:
  - platform: sntp
    on_time_sync:
      - lambda: embody::stick.set_clock(::time(nullptr));

spi: {clk_pin: 13, mosi_pin: 15}

# Polled and debounced: Wi-Fi causes phantom presses on these pins.
binary_sensor:
  - {platform: gpio, id: button_a, pin: {number: 37, inverted: true}, use_interrupt: false, filters: [delayed_on_off: 20ms]}
  - {platform: gpio, id: button_b, pin: {number: 39, inverted: true}, use_interrupt: false, filters: [delayed_on_off: 20ms]}

display:
  - platform: mipi_spi
    id: lcd
    cs_pin: 5
    invert_colors: true
    data_rate: 20MHz
    rotation: 90
