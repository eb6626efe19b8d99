# The power chip of the StickC and the Plus.
i2c: {sda: 21, scl: 22}
i2c_device: {id: axp, address: 0x34}

esphome:
  on_boot:
    # After I2C and before the display, which has no power until then.
    - priority: 900
      then:
        - lambda: |-
            uint8_t rails = 0;
            id(axp).write_byte(0x28, 0xCC);  // LDO2 and LDO3 at 3.0 V
            if (id(axp).read_byte(0x12, &rails)) id(axp).write_byte(0x12, rails | 0x4D);
            id(axp).write_byte(0x82, 0xFF);  // the ADCs

# Held high, or the USB chip weakens Wi-Fi.
switch:
  - {platform: gpio, id: quiet_usb, pin: {number: 0, ignore_strapping_warning: true}, restore_mode: ALWAYS_ON}

output:
  - platform: template
    id: backlight
    type: float
    # LDO2 feeds the backlight: 2.5 V is dim, and 3.0 V is full.
    write_action:
      - lambda: id(axp).write_byte(0x28, (7 + int(state * 5)) << 4 | 0x0C);

sensor:
  - platform: template
    id: battery_volts
    update_interval: 20s
    lambda: |-
      uint8_t raw[2];
      return id(axp).read_bytes(0x78, raw, 2) ? (raw[0] << 4 | (raw[1] & 0x0F)) * 0.0011f : NAN;
