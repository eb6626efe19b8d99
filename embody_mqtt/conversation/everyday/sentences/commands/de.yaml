skip_words: [okay, ok, hey]
lists:
  level: {range: {from: 0, to: 100}}
  too_high: {range: {from: 101, to: 999, words: false}}
expansion_rules:
  a_little: "(etwas|[ein] bisschen|ein wenig)"
  per_cent: "([ ]%| Prozent)"
  the_microphone: "[das|dein] (Mikrofon|Mikrophon|Mikro)"
  night_mode: "[den] Nacht[-| ]modus"
intents:
  Repeat:
    data:
      - sentences:
          - "sag[e] (das|es) [bitte] (noch einmal|noch[ ]mal)"
          - "(das|es) (einmal|nochmal) sagen"
          - "wiederhol[e] [das|es]"
          - "[das|es] wiederholen"
          - "was hast du gesagt"
          - "wie bitte"
  HassSetVolumeRelative:
    data:
      - sentences: ["[mach[e] [es]|sprich|rede] [<a_little>] lauter [sprechen|machen]"]
        slots: {volume_step: up}
      - sentences: ["[mach[e] [es]|sprich|rede] [<a_little>] leiser [sprechen|machen]", "nicht so laut"]
        slots: {volume_step: down}
  HassSetVolume:
    data:
      - sentences:
          - "[stell[e]|setz[e]] [die] Lautstärke [auf] ({level:volume_level}|{too_high:volume_level})[<per_cent>]"
      - sentences: ["(volle|maximale) Lautstärke"]
        slots: {volume_level: 100}
  Mute:
    data:
      - sentences:
          - "[<the_microphone>] stumm[[ ]schalten]"
          - "[schalt[e]|mach[e]] <the_microphone> (aus|stumm)"
          - "<the_microphone> ausschalten"
  Unmute:
    data:
      - sentences:
          - "Stummschaltung (aufheben|aus)"
          - "[schalt[e]|mach[e]] <the_microphone> [wieder] (an|ein)"
          - "<the_microphone> [wieder] (einschalten|anschalten)"
  NightModeOn:
    data:
      - sentences:
          - "<night_mode> [einschalten|anschalten|aktivieren]"
          - "[schalt[e]|mach[e]] <night_mode> (an|ein)"
          - "aktiviere <night_mode>"
  NightModeOff:
    data:
      - sentences:
          - "<night_mode> (ausschalten|beenden|deaktivieren)"
          - "[schalt[e]|mach[e]] <night_mode> aus"
          - "(beende|deaktiviere) <night_mode>"
  HassGetCurrentDate:
    data:
      - sentences: ["(der wievielte ist|den wievielten haben wir) [heute]"]
  NewConversation:
    data:
      - sentences:
          - "[starte|beginne] [ein] neues Gespräch [starten|beginnen]"
          - "[starte|beginne] [eine] neue Unterhaltung [starten|beginnen]"
  StillThere:
    data:
      - sentences: ["[hallo] bist du [noch] da", "was machst du [gerade]", "arbeitest du noch [daran]"]
