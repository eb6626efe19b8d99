cues: "timer|weck|alarm|erinner|countdown|eieruhr|lange|zeit|minute|stunde|sekunde|schlummer|snooze"
openers: "ok|okay|hey|und|äh|ähm|(kannst|könntest|würdest) du"
skip: "bitte|mal"
not_in_name: "ein[e|en]|de(r|n|m)|die|das|mein[e|en]|alle|und|oder|dann|in|im|um|auf|für|von|mit|mir|mich|nicht|kein[e|en]|wenn|ist|es|noch|mehr|weniger|länger|kürzer|timer|wecker|minute[n]|stunde[n]|sekunde[n]|feuer|rauch|<calendar>"
usual_names: "nudel[n]|pasta|spaghetti|reis|kartoffel[n]|ei[er]|tee|kaffee|pizza|brot|teig|kuchen|hähnchen|fisch|braten|suppe[n]|gemüse|[back]ofen|küchen|koch|back|wäsche|trockner|sport|park"
not_in_text: "<calendar>|wenn|falls|und dann|(in|um) {digits}"
rules:
  calendar: "jede(n|m|r|s)|täglich|wöchentlich|werktags|wochenende|morgen|übermorgen|(montag|dienstag|mittwoch|donnerstag|freitag|samstag|sonntag)[s]|nächste[n|s]|januar|februar|märz|april|mai|juni|juli|august|september|oktober|november|dezember|am {digits}|tagen|woche[n]|heute abend"
  h: "stunde[n]|std"
  m: "minute[n]|min"
  s: "sekunde[n]|sek"
  set: "(stell[e]|setz[e]|start[e]|erstell[e]|mach[e]) [mir|uns]|ich (brauche|möchte)"
  do: "stellen|setzen|starten|erstellen|ein|an"
  a: "[ein|eine|einen|den|meinen] [neuen]"
  # Any but a usual name needs one of these before it. The first word of a sentence may be any verb, as in "Verschiebe Timer auf…".
  lead: "<set> <a>|(ein|eine|einen|den|meinen|neuer|neuen) [neuen]"
  timer: "timer|countdown|eieruhr|kurzzeitwecker"
  for: "(namens|mit dem namen|für [die|den|das]) {name}"
  when: "[für] [{day}] [{part}] [um|auf|für] {clock} [{part}] [{day}] [{part}]"
  at: "[{day}] [{part}] um {clock} [{part}]"
  in: "in {length}"
  about: "[daran] (an {text}|[dass] {text})"
  which: "[{all}] [der|den|die|dem|das|mein|meine|meinen|meinem] [{total}|{clock}] [{name}][ ]({kind}|{kinds}) [{here}|(für|über) {total}|<when>|<for>|(in der|im) {name}|an {text}]"
lists:
  length:
    "{hours} <h> [[und] {minutes} <m>] [[und] {seconds} <s>]": 0
    "{minutes} <m> [[und] {seconds} [<s>]]": 0
    "{seconds} <s>": 0
    "[eine|einer] halbe[n] stunde|{hours} (einhalb|1/2) <h>": 1800
    "[eine|einer] halbe[n] minute|{minutes} (einhalb|1/2) <m>": 30
    "(anderthalb|eineinhalb) <h>": 5400
    "(anderthalb|eineinhalb) <m>": 90
    "[eine|einer] viertel[ ]stunde": 900
    "[eine|einer] (dreiviertel[ ]stunde|drei viertel[ ]stunde[n])": 2700
  clock:
    "{hour} [uhr]|{hour} [uhr] {minute} [uhr]|{hhmm} [uhr]": 0
    "{minute} [<m>] nach {hour} [uhr]|{before} [<m>] vor {hour} [uhr]": 0
    "[{minute} nach|{before} vor] halb {hour} [uhr]": -30
    "viertel nach {hour} [uhr]": 15
    "(viertel vor|dreiviertel) {hour} [uhr]": -15
    "mittag": 720
    "mitternacht": 0
  day: {"heute": 0, "morgen": 1, "übermorgen": 2}
  part: {"früh|morgens|am morgen": morning, "vormittag[s]": forenoon, "[am] nachmittag[s]|mittag[s]": afternoon,
    "[am] abend[s]": evening, "nacht[s]": late_night}
  kind: {"<timer>": timer, "wecker|alarm": alarm, "erinnerung": reminder}
  kinds: {"timern|timers": timer, "alarme": alarm, "erinnerungen": reminder}
  all: {"alle|beide|sämtliche": true}
  here: {"hier|in diesem (raum|zimmer)": true}
number_endings: "einhalb"
sentences:
  start timer:
    - "([<set>] <a> |<lead> {name}[ ]|{usual_name}[ ])<timer> [für|auf|über|von] {length} [<for>] [<do>]"
    - "{name}[ ]<timer> [für|auf|über|von] {length} (stellen|starten|erstellen)"
    - "[<set>] <a> {length} [{name}][ ]<timer> [<for>] [<do>]"
    - "[<set>] <a> <timer> <for> [für|auf|über] {length} [<do>]"
    - "<set> <a> [{name}][ ]<timer>"
  start alarm:
    - "weck[e] (mich|uns) (<at>|<in>) [auf]"
    - "(mich|uns) (<at>|<in>) [auf]wecken"
    - "[<set>] <a> (wecker|alarm) ((in|auf|für) {length}|<when>) [<do>]"
  start reminder:
    - "erinner[e] (mich|uns) (<in>|<at>) [<about>]"
    - "erinner[e] (mich|uns) <about> (<in>|<at>)"
    - "(mich|uns) (<in>|<at>) an {text} erinnern"
  cancel:
    - "(lösch[e]|entfern[e]) <which>"
    - "(brich|breche) <which> ab"
    - "<which> (löschen|abbrechen|entfernen)"
  stop:
    - "(stopp[e]|stop|beende|deaktivier[e]) <which>"
    - "[schalt[e]|mach[e]] <which> aus"
    - "<which> (stoppen|stopp|beenden|ausschalten|deaktivieren)"
  pause:
    - "pausier[e] <which>"
    - "halt[e] <which> an"
    - "<which> (pausieren|anhalten)"
  resume:
    - "setz[e] <which> fort"
    - "[lass] <which> (fortsetzen|weiter[ ]laufen [lassen])"
  add:
    - "verlänger[e] <which> um {length}"
    - "<which> um {length} verlängern"
    - "füg[e] ({length} [(zum|zu) <which>]|<which> {length}) hinzu"
  snooze:
    - "(schlummern|snooze) [[für] {length}]"
  remove:
    - "verkürz[e] <which> um {length}"
    - "<which> um {length} verkürzen"
  status:
    - "wie lange (läuft|dauert|hat|braucht|geht) [noch] <which> [noch]"
    - "wie lange noch"
    - "wie[ ]viel zeit (ist|bleibt|habe ich) [noch] [(auf|bei|beim|für) <which>] [noch] [übrig]"
    - "(welche|wie viele) ({kind}|{kinds}) (laufen|habe ich|gibt es|sind gestellt) [gerade|noch]"
    - "wann (klingelt|endet) <which>"
    - "<which> status"
  reply:
    - "[für|auf] {length}"
    - "{all}"
    - "<which>"
    - "[den|die|der] [für [die]|um] ({total}|{clock} [{part}]|{name})"
