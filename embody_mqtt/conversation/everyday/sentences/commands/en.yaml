# In hassil's format. They add to the library's sentences, whose lists and rules they may use.
# The words for "stop" and "never mind" are in conversation/stopping.yaml.
skip_words: [okay, ok, hey, um, uh, oh, sorry, thanks, thank you, just, now]
lists:
  level: {range: {from: 0, to: 100}}
  too_high: {range: {from: 101, to: 999, words: false}}
expansion_rules:
  a_little: "[a] (bit|little [bit]|tad)"
  per_cent: "([ ]%| percent| per cent)"
  the_microphone: "[the|your] (microphone|mic|mike)"
  night_mode: "[the] (night[ ]mode|night-mode|knight mode)"
intents:
  Repeat:
    data:
      - sentences:
          - "say (that|it) (again|once more|one more time)"
          - "say again"
          - "repeat [that|it|yourself|what you said] [again]"
          - "what did you say"
          - "what was that [again]"
          - "I (didn't|did not) (hear|catch) (that|you)"
          - "(come again|pardon [me])"
  HassSetVolumeRelative:
    data:
      - sentences:
          - "[speak|talk|be|make it] [<a_little>|even] louder [louder]"
          - "(speak up|turn it up|[turn [the|your]] volume up|turn up [the|your] volume) [<a_little>]"
          - "(raise|increase) [the|your] volume [<a_little>]"
        slots: {volume_step: up}
      - sentences:
          - "[speak|talk|be|make it] [<a_little>|even] (quieter|softer|more quietly|more softly) [quieter]"
          - "(turn it down|[turn [the|your]] volume down|turn down [the|your] volume) [<a_little>]"
          - "(lower|reduce|decrease) [the|your] volume [<a_little>]"
          - "not so loud"
        slots: {volume_step: down}
  HassSetVolume:
    data:
      - sentences:
          - "[set|change|turn|put] [the|your] volume [to|at] ({level:volume_level}|{too_high:volume_level})[<per_cent>]"
      - sentences: ["(full|max|maximum) volume", "[set] [the|your] volume [to] (max|maximum|full)"]
        slots: {volume_level: 100}
  Mute:
    data:
      - sentences:
          - "mute [yourself|<the_microphone>]"
          - "(turn|switch) (off <the_microphone>|<the_microphone> off)"
          - "<the_microphone> off"
  Unmute:
    data:
      - sentences:
          - "(unmute|un-mute|un mute) [yourself|<the_microphone>]"
          - "(turn|switch) (on <the_microphone>|<the_microphone> [back] on)"
          - "<the_microphone> on"
  NightModeOn:
    data:
      - sentences:
          - "[turn|switch] <night_mode> on"
          - "[turn on|switch on|switch to|start|enable|activate|enter|go into] <night_mode>"
  NightModeOff:
    data:
      - sentences:
          - "[turn|switch] <night_mode> off"
          - "(turn off|switch off|stop|end|disable|deactivate|leave|exit) <night_mode>"
  HassGetCurrentTime:
    data:
      - sentences:
          - "[do you know|tell me] what time it is"
          - "(tell me|do you have|have you got) the time"
  HassGetCurrentDate:
    data:
      - sentences:
          - "(what|which) (day|date) is (it [today]|today)"
          - "what day of the week is it [today]"
          - "tell me (the|today's) date"
  NewConversation:
    data:
      - sentences:
          - "[[let's] (start|begin)] [a] (new|fresh) (conversation|chat)"
          - "(reset|clear) (the|this|our) (conversation|chat)"
  StillThere:
    data:
      - sentences:
          - "[hello] [are] you [still] there"
          - "are you still (working [on (it|that)]|thinking|busy)"
          - "what are you (doing|working on) [right now]"
