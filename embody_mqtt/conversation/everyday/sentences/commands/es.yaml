skip_words: [okay, ok, oye, vale]
lists:
  level: {range: {from: 0, to: 100}}
  too_high: {range: {from: 101, to: 999, words: false}}
expansion_rules:
  per_cent: "([ ]%| por ciento)"
  the_microphone: "[el|tu] (micrófono|micro)"
  night_mode: "[el] modo (noche|nocturno)"
intents:
  Repeat:
    data:
      - sentences:
          - "(repite|repetir) [eso]"
          - "(repítelo|repetirlo|repítemelo)"
          - "dilo (otra vez|de nuevo)"
          - "qué (has dicho|dijiste)"
  HassSetVolumeRelative:
    data:
      - sentences: ["[habla[r]] [un poco] más (alto|fuerte)", "(sube|subir) [un poco] el volumen", "más volumen"]
        slots: {volume_step: up}
      - sentences: ["[habla[r]] [un poco] más (bajo|bajito)", "baja[r] [un poco] el volumen", "menos volumen"]
        slots: {volume_step: down}
  HassSetVolume:
    data:
      - sentences:
          - "[pon|ajusta] [el] volumen [a|al|en] ({level:volume_level}|{too_high:volume_level})[<per_cent>]"
      - sentences: ["[pon] [el] volumen [al] máximo"]
        slots: {volume_level: 100}
  Mute:
    data:
      - sentences: ["(silencia[r]|apaga[r]|desactiva[r]) <the_microphone>", "(silenciar|silénciate)"]
  Unmute:
    data:
      - sentences: ["(activa[r]|reactiva[r]|enciende|encender) <the_microphone>"]
  NightModeOn:
    data:
      - sentences: ["[activa[r]|pon|enciende] <night_mode>"]
  NightModeOff:
    data:
      - sentences: ["(desactiva[r]|quita[r]|apaga[r]) <night_mode>"]
  NewConversation:
    data:
      - sentences: ["[empieza|empecemos|inicia] [una] (nueva conversación|conversación nueva)"]
  StillThere:
    data:
      - sentences: ["[hola] (sigues|[todavía] estás) ahí", "qué (estás haciendo|haces)"]
