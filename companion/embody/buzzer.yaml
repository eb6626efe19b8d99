output:
  - {platform: ledc, id: buzzer, pin: {number: 2, ignore_strapping_warning: true}, channel: 2}

rtttl: {output: buzzer}

script:
  - id: chirp
    then: [rtttl.play: "chirp:d=32,o=6,b=140:e,a"]
