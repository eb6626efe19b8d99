cues: "minut|timer|chrono|rebours|alarme|reveil|rappel|temps|heure|seconde|snooze"
openers: "ok|et|euh|[est-ce que] tu peux|peux-tu|pourrais-tu|pouvez-vous"
skip: "s'il (te|vous) plaît|stp"
not_in_name: "un|une|le|la|les|l|mon|ma|mes|tous|toutes|et|ou|puis|en|dans|à|pour|sur|pas|si|est|qui|plus|moins|minuteur[s]|minute[s]|heure[s]|seconde[s]|incendie|maison|<calendar>"
not_in_text: "<calendar>|si|et puis|(dans|à) {digits}"
rules:
  calendar: "chaque|tous les|toutes les|demain|(lundi|mardi|mercredi|jeudi|vendredi|samedi|dimanche)[s]|semaine[s]|week-end|prochain[e]|janvier|février|mars|avril|mai|juin|juillet|août|septembre|octobre|novembre|décembre|le {digits}|jours|ce soir"
  h: "heure[s]|h"
  m: "minute[s]|min|mn"
  s: "seconde[s]|sec"
  set: "(mets|met|mettre|mettez|lance[r|z]|démarre[r|z]|règle[r|z]|crée[r]|programme[r|z]|ajoute[r]) [moi]"
  a: "[un|une|le|la|l'|mon] [nouveau|nouvelle]"
  timer: "minuteur|minuterie|timer|chrono|compte à rebours"
  called: "appelé[e]|nommé[e]|pour [le|la|les|l']|des|du|de [la]"
  for: "[<called>] {name}"
  of: "de|d'|pour|sur|à"
  when: "[pour] [{day}] [{part}] [à|pour|de] {clock} [{part}] [{day}] [{part}]"
  at: "[{day}] [{part}] à {clock} [{part}] [{day}] [{part}]"
  in: "dans {length}"
  to: "de|d'|que|qu'"
  which: "[{all}] [le|la|les|l'|mon|ma|mes|ce] ({kind}|{kinds}) [{here}|<when>|<of> {total}|<for>]"
  hour: "{hour} <h>"
lists:
  length:
    "{hours} <h> [[et] {minutes} [<m>]] [[et] {seconds} <s>]": 0
    "{minutes} <m> [[et] {seconds} [<s>]]": 0
    "{seconds} <s>": 0
    "{hours} <h> et demi[e]|[une] demi-heure": 1800
    "{minutes} <m> et demi[e]|[une] demi-minute": 30
    "{hours} <h> et quart|[un] quart d'heure": 900
    "trois quarts d'heure": 2700
  clock:
    "<hour> [{minute}|moins {before}]|{hour} {minute}": 0
    "<hour> et demi[e]": 30
    "<hour> et quart": 15
    "<hour> moins [le] quart": -15
    "midi [{minute}|moins {before}]": 720
    "midi et demi[e]": 750
    "midi et quart": 735
    "minuit [{minute}]": 0
    "minuit et demi[e]": 30
  day: {"aujourd'hui|ce|cet|cette": 0, "demain": 1, "après-demain": 2}
  part: {"[du] matin": morning, "[de l'] après-midi": afternoon, "[du] soir": evening, "nuit": late_night}
  kind: {"<timer>": timer, "alarme|réveil": alarm, "rappel": reminder}
  kinds: {"minuteurs|minuteries|timers": timer, "alarmes|réveils": alarm, "rappels": reminder}
  all: {"tous|toutes|les deux": true}
  here: {"[d'] ici|(de|dans) cette pièce": true}
sentences:
  start timer:
    # With no verb before it, a bare last word may be the verb, as in "Minuteur de 5 minutes, annule".
    - "[<set>] <a> <timer> [<of>] {length} [<called> {name}]"
    - "<set> <a> <timer> [<of>] {length} {name}"
    - "[<set>] <a> <timer> <for> [<of>] {length}"
    - "<set> <a> <timer>"
  start alarm:
    - "(réveille[z] (moi|nous)|me réveiller) (<at>|<in>)"
    - "[<set>] <a> (alarme|réveil) (<when>|<in>)"
  start reminder:
    - "(rappelle[z] (moi|nous)|me rappeler) (<in>|<at>) [<to> {text}]"
    - "(rappelle[z] (moi|nous)|me rappeler) [{day} [{part}]] <to> {text} (<in>|<at>)"
    - "(<in>|<at>) rappelle (moi|nous) <to> {text}"
  cancel:
    - "(annule|supprime|efface|enlève)[r|z] <which>"
  stop:
    - "((arrête|stoppe|coupe|désactive)[r|z]|éteins|éteindre) <which>"
  pause:
    - "(mets|met|mettre|mettez) (<which> en pause|en pause <which>)"
    - "(pause|suspends) <which>"
  resume:
    - "(reprends|reprend|reprendre|relance[r]|continue[r]) <which>"
  add:
    - "[r]ajoute[r|z] {length} [(au|aux|à|sur) <which>]"
    - "prolonge[r|z] <which> (de|d') {length}"
  snooze:
    - "(répète l'alarme|snooze) [dans {length}]"
  remove:
    - "(enlève|retire)[r|z] {length} (au|du|à|de) <which>"
  status:
    - "(combien de temps (reste-t-il|il reste)|il reste combien de temps|temps restant) [(sur|au|à|pour|du) <which>|pour [le|la|les] {name}]"
    - "(quel[le]s sont|où en (est|sont)|liste) <which>"
    - "(quand|à quelle heure) (sonne|est) <which>"
  reply:
    - "[pour] {length}"
    - "{all}"
    - "<which>"
    - "[celui|celle] ([<of>] ({total}|{clock} [{part}])|[le|la|les] <for>)"
