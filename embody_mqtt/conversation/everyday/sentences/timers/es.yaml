cues: "temporizador|timer|cronometro|cuenta|alarma|desp|recuerd|record|avis|queda|falta|minuto|hora|segundo|pospon"
openers: "ok|vale|oye|y|puedes|podrías"
skip: "por favor|porfa"
not_in_name: "un|una|el|la|los|las|mi|mis|todos|todas|y|o|luego|en|a|para|por|no|si|es|que|más|menos|temporizador[es]|minuto[s]|hora[s]|segundo[s]|incendio[s]|casa|<calendar>"
not_in_text: "<calendar>|si|cuando|y luego|(en|a las) {digits}"
rules:
  calendar: "cada|todos los|todas las|mañana|lunes|martes|miércoles|jueves|viernes|sábado[s]|domingo[s]|semana[s]|próxim(o|a)|enero|febrero|marzo|abril|mayo|junio|julio|agosto|septiembre|octubre|noviembre|diciembre|el {digits}|días|esta (tarde|noche)"
  h: "hora[s]|h"
  m: "minuto[s]|min"
  s: "segundo[s]|seg"
  set: "pon[me|er|ga]|inicia[r]|crea[r]|programa[r]|configura[r]|establece[r]|empieza|activa[r]"
  a: "[un|una|el|la|mi|otro|otra] [nuevo|nueva]"
  timer: "temporizador|timer|cronómetro|cuenta (atrás|regresiva)"
  called: "llamad(o|a)|(para|de) [el|la|los|las]|del"
  for: "[<called>] {name}"
  of: "de|para|por|en|a"
  when: "[para] [{day}] [{part}] [a|para|de] [la|las|el] {clock} [{part}] [[de] {day}] [{part}]"
  at: "[{day}] [{part}] (a [la|las]|al) {clock} [{part}] [[de] {day}] [{part}]"
  in: "(en|dentro de) {length}"
  remind: "recuérda(me|nos)|recordarme|avísame"
  to: "[de] que|de|para"
  which: "[{all}] [el|la|los|las|mi|mis|este] ({kind}|{kinds}) [{here}|<of> {total}|<when>|<for>]"
lists:
  length:
    "{hours} <h> [[y] {minutes} [<m>]] [[y] {seconds} <s>]": 0
    "{minutes} <m> [[y] {seconds} [<s>]]": 0
    "{seconds} <s>": 0
    "{hours} <h> y media|media hora": 1800
    "{minutes} <m> y medio|medio minuto": 30
    "{hours} <h> y cuarto|[un] cuarto de hora": 900
    "tres cuartos de hora": 2700
    "hora y media": 5400
    "minuto y medio": 90
  clock:
    "{hour} [en punto|[y] {minute}|menos {before}] [<h>]|{hhmm}": 0
    "{hour} y media": 30
    "{hour} y cuarto": 15
    "{hour} menos cuarto": -15
    "mediodía": 720
    "medianoche": 0
  day: {"hoy|esta": 0, "mañana": 1, "pasado mañana": 2}
  part: {"am|a.m|(de|por) la madrugada": am, "pm|p.m": pm, "(de|por) la mañana|esta mañana": forenoon,
    "[(de|por) la] tarde|del mediodía": afternoon, "[(de|por) la] noche": night}
  kind: {"<timer>": timer, "alarma|despertador": alarm, "recordatorio": reminder}
  kinds: {"temporizadores|timers": timer, "alarmas|despertadores": alarm, "recordatorios": reminder}
  all: {"todos|todas|ambos|ambas|los dos": true}
  here: {"[de] aquí|(de|en) esta habitación": true}
sentences:
  start timer:
    # With no verb before it, a bare last word may be the verb, as in "Temporizador de 5 minutos, cancélalo".
    - "[<set>] <a> <timer> [<of>] {length} [<called> {name}]"
    - "<set> <a> <timer> [<of>] {length} {name}"
    - "[<set>] <a> <timer> <for> [<of>] {length}"
    - "<set> <a> <timer>"
  start alarm:
    - "(despiérta(me|nos)|despertarme) (<at>|<in>)"
    - "[<set>] <a> (alarma|despertador) ([para] <in>|(de|para) {length}|<when>)"
  start reminder:
    - "<remind> (<in>|<at>) [[<to>] {text}]"
    - "<remind> [{day} [{part}]] [<to>] {text} (<in>|<at>)"
    - "(<in>|<at>) <remind> [<to>] {text}"
  cancel:
    - "(cancela|borra|elimina|quita|anula)[r] <which>"
  stop:
    - "(para[r]|detén|detener|apaga[r]|desactiva[r]) <which>"
  pause:
    - "(pausa[r]|pon en pausa) <which>"
    - "pon <which> en pausa"
  resume:
    - "(reanuda|continúa|retoma)[r] <which>"
  add:
    - "(añade[le]|añadir|agrega[r|le]|suma[r|le]) {length} [más] [(al|a) <which>]"
    - "(alarga|extiende) <which> [en] {length}"
  snooze:
    - "(pospón|posponer|pospone) [<which>] [{length}]"
  remove:
    - "(quita|resta)[r|le] {length} (al|del|a|de) <which>"
  status:
    - "cuánto [tiempo] [le] (queda|falta) [(en|al|a|del|de|para) <which>|(a|para) [el|la|los|las] {name}]"
    - "(qué|cuántos|cuántas) {kinds} (tengo|hay) [activ(o|a)s|puest(o|a)s]"
    - "(cuándo|a qué hora) (suena|es|termina) <which>"
  reply:
    - "[de|para] {length}"
    - "{all}"
    - "<which>"
    - "[el|la] ([de] {total}|de (la|las) {clock} [{part}]|<for>)"
