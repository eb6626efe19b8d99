skip_words: [okay, ok, euh, s'il vous plaît, s'il te plait]
lists:
  level: {range: {from: 0, to: 100}}
  too_high: {range: {from: 101, to: 999, words: false}}
expansion_rules:
  per_cent: "([ ]%| pour cent| pourcent)"
  the_microphone: "[le|ton] micro[phone]"
  night_mode: "[le] mode nuit"
intents:
  Repeat:
    data:
      - sentences:
          - "(répète[s]|répéter|répétez) [ça]"
          - "(redis-le|redis ça)"
          - "(qu'est-ce que tu as dit|qu'as-tu dit|tu as dit quoi)"
  HassSetVolumeRelative:
    data:
      - sentences: ["[parle[r]] [un peu] plus fort", "(monte[r]|augmente[r]) [un peu] le (son|volume)"]
        slots: {volume_step: up}
      - sentences:
          - "[parle[r]] [un peu] (moins fort|plus bas|plus doucement)"
          - "(baisse[r]|diminue[r]) [un peu] le (son|volume)"
        slots: {volume_step: down}
  HassSetVolume:
    data:
      - sentences:
          - "[mets|règle] [le] (volume|son) [à|sur] ({level:volume_level}|{too_high:volume_level})[<per_cent>]"
      - sentences: ["[mets] [le] volume (au maximum|maximum|à fond)"]
        slots: {volume_level: 100}
  Mute:
    data:
      - sentences: ["(coupe[r|z]|désactive[r|z]|éteins) <the_microphone>"]
  Unmute:
    data:
      - sentences: ["(active[r|z]|réactive[r|z]|allume|rallume) <the_microphone>"]
  NightModeOn:
    data:
      - sentences: ["[active[r|z]|mets|allume|passe en] <night_mode>"]
  NightModeOff:
    data:
      - sentences: ["(désactive[r|z]|arrête[r|z]|quitte[r|z]|coupe|éteins) <night_mode>"]
  HassGetCurrentDate:
    data:
      - sentences: ["quel jour (on est|est-on) [aujourd'hui]"]
  NewConversation:
    data:
      - sentences: ["[commence|commençons|démarre] [une] nouvelle (conversation|discussion)"]
  StillThere:
    data:
      - sentences:
          - "(tu es|t'es|es-tu|vous êtes|êtes-vous) [toujours|encore] là"
          - "(qu'est-ce que tu fais|que fais-tu|tu fais quoi)"
