# Minnie: a warm, clever librarian on a Raspberry Pi 5 in a Pironman 5 Pro Max. See docs/pi.md.

persona:
  name: Minnie
  id: minnie
  wake_word: hey jarvis   # has a bundled model; any other phrase costs much more processor time

# `embody broker init` fills this in. Without it, only this machine can join.
mqtt:
  # url: mqtt://homeassistant.local:1883
  # username: embody
  # password: 'in single quotes'

node:
  id: library
  allow_power_off: false  # true also needs the polkit rule

face:
  theme: minnie
  captions: true
  kiosk:
    enabled: true

voice:
  provider: elevenlabs    # the key comes from ELEVENLABS_API_KEY, or Hermes's .env
  # voice_id: your-voice  # default: Hermes's, else one of your account's
  fallback: [piper, system]

wakeword:
  enabled: true
  acknowledgement: Yes, dear?

agent:
  tool_labels:
    web_search: checking the catalogue…
    read_file: leafing through…
    memory: filing that away…

leds:
  backend: pironman
  brightness: 60
  night_brightness: 10
  states:
    idle: {color: "#8a2be2", style: breathing, brightness: 35}
    thinking: {color: "#ffb000", style: flow}
    speaking: {color: "#ff2d95", style: pulse}
  moods:
    excited: {style: rainbow}
    loving: {color: "#ff2d78", style: breathing}
