# docs/timers.md, under "Adding a language", says what each key means.
cues: "timer|alarm|remind|wake|countdown|count down|left|remain|longer|minute|min|hour|second|snooze"
openers: "ok|okay|hey|and|so|now|um|uh|can you|could you|would you|will you|i want [you] to|i'd like [you] to|let's|go ahead and"
skip: "please|for me"
not_in_name: "a|an|the|my|all|every|and|or|then|in|on|at|to|for|of|from|with|that|this|it|is|me|not|no|if|when|timer[s]|alarm[s]|minute[s]|hour[s]|second[s]|half|more|less|extra|left|off|back|over|other|next|last|first|smoke|fire|burglar|security|car|house|sleep|<calendar>"
usual_names: "pasta|spaghetti|noodle[s]|rice|potato[es]|egg[s]|tea|coffee|pizza|bread|dough|cake|cookie[s]|chicken|turkey|fish|steak|roast|soup|sauce|veggie[s]|vegetable[s]|oven|kitchen|cooking|baking|breakfast|lunch|dinner|laundry|washing|dryer|nap|workout|homework|bath|parking"
not_in_text: "<calendar>|if|unless|and then|(in|at) {digits}"
rules:
  calendar: "every|each|daily|weekly|weekday[s]|weekend[s]|tomorrow|tonight|(mon|tues|wednes|thurs|fri|satur|sun)day[s]|next (week|month|year)|january|february|march|april|may|june|july|august|september|october|november|december|christmas|on the {digits}|{digits} (day|week|month)[s]|a (day|week|month)|this (morning|afternoon|evening)|in the (morning|afternoon|evening)"
  h: "hour[s]|hr[s]|h"
  m: "minute[s]|min[s]"
  s: "second[s]|sec[s]"
  half: "[a|one] half|1/2"
  set: "set [up|me]|start [me]|create|make [me]|add|put on|give me|i need|i want|i'd like"
  a: "[a|an|the|my|another] [new|second]"
  # Any but a usual name needs one of these before it. The first word of a sentence may be any verb, as in "Skip alarm for 7".
  lead: "<set> <a>|(a|an|the|my|another|new) [new|second]"
  timer: "timer|countdown"
  for: "(called|named|for [the|my]) {name}"
  when: "[for|on] [{day}] [{part}] [at|for] {clock} [{part}] [{day}] [{part}]"
  at: "[{day}] [{part}] at {clock} [{part}] [{day}] [{part}]|{day} {clock} [{part}]"
  in: "(in|after) {length} [from now]"
  to: "to|that|about"
  which: "[{all}] [of] [the|my|that|this|our] [{total}|{clock} [{part}]] [{name}] ({kind}|{kinds}) [{here}|for {total}|<when>|<for>|in the {name}|(to|about) {text}]"
lists:
  length:
    "{hours} [more] <h> [[and] {minutes} <m>] [[and] {seconds} <s>]": 0
    "{hours} <h> [and] {minutes}": 0
    "{minutes} [more] <m> [[and] {seconds} [<s>]]": 0
    "{seconds} [more] <s>": 0
    "{hours} [and] <half> <h>|{hours} <h> and <half>|[a] half [an] hour|1/2 [an] hour": 1800
    "{minutes} [and] <half> <m>|{minutes} <m> and <half>|[a] half [a] minute": 30
    "{hours} and a quarter <h>|{hours} <h> and a quarter|[a] quarter [of an] hour": 900
    "three quarters of an hour": 2700
    "hour and a half": 5400
    "minute and a half": 90
  clock:
    "{minute} [<m>] (past|after) {hour}|{before} [<m>] (to|before) {hour}": 0
    "{hour} [o'clock]|{hour} [oh|o] {minute}|{hhmm}": 0
    "half [past] {hour}": 30
    "[a] quarter (past|after) {hour}": 15
    "[a] quarter (to|before) {hour}": -15
    "[12] (noon|midday)": 720
    "[12] midnight": 0
  day: {"today|this": 0, "tomorrow": 1, "the day after tomorrow": 2}
  # `_FIRST_HOURS` in timer_request.py has the hours that each part of the day covers.
  part: {"am|a.m": am, "pm|p.m": pm, "[in the] morning": morning, "[in the] afternoon": afternoon,
    "[in the] evening": evening, "[at] night|tonight": night}
  kind: {"<timer>": timer, "[wake up] alarm [clock]": alarm, "reminder": reminder}
  kinds: {"timers|countdowns": timer, "alarms": alarm, "reminders": reminder}
  all: {"all|every|both": true}
  here: {"[in] here|in this room": true}
ones: "a|an|another"
sentences:
  start timer:
    - "([<set>] <a>|<lead> {name}|{usual_name}) <timer> [for|of|to|on|in] {length} [<for>]"
    - "[<set>] <a> {length} [{name}] <timer> [<for>]"
    - "[<set>] <a> <timer> <for> [for|of|to] {length}"
    - "(time|count down [from]) {length}"
    - "<set> <a> [{name}] <timer>"
  start alarm:
    - "wake (me|us) [up] (<when>|<in>)"
    - "<at> wake (me|us) [up]"
    - "([<set>] <a>|<lead> {name}) alarm [clock] ((for|in) {length} [from now]|<when>) [(called|named) {name}]"
    - "<set> <a> ({length}|{clock} [{part}]) alarm [[for] {day} [{part}]]"
  start reminder:
    - "remind (me|us) (<in>|<at>) [<to> {text}]"
    - "remind (me|us) [{day} [{part}]] <to> {text} (<in>|<at>)"
    - "(<in>|<at>) remind (me|us) <to> {text}"
    - "<set> <a> reminder ((for|in) {length}|<when>) [<to> {text}]"
    - "<set> <a> reminder <to> {text} (<in>|<at>)"
  cancel:
    - "(cancel|delete|remove|clear|forget|get rid of) <which>"
  stop:
    - "(stop|end|dismiss|silence|disable|deactivate|(turn|switch|shut) off) <which>"
    - "(turn|switch|shut) <which> off"
  pause:
    - "(pause|hold|freeze) <which>"
  resume:
    - "(resume|continue|unpause) <which>"
  add:
    - "(add|put) [another] {length} [more] (to|on|onto) (<which>|[the] {name})"
    - "(extend|increase) <which> [by|for] {length}"
    - "give <which> [another] {length}"
    - "add [another] {length} [more]"
  snooze:
    - "snooze [it|<which>] [[for] {length}]"
  remove:
    - "(remove|take|subtract) {length} (from|off [of]) <which>"
    - "(shorten|decrease|reduce) <which> by {length}"
  status:
    - "(how (much [more] time|long|much [longer]|many minutes)|what's|what is|time) [is [there]|are|do (i|we) have] (left|remaining|remains) [(on|for|in) (<which>|[the|my] {name})]"
    - "how (much longer|long) [is] (on|for|until) <which>"
    - "how much longer [(on|for) [the|my] {name}]"
    - "how (long|much time) does <which> have [left]"
    - "(check [on]|list|show [me]|tell me|what are|status of|how's|how is) <which>"
    - "<which> status"
    - "(what|which|how many) {kinds} (do (i|we) have [set|running]|are [there] [set|running|on])"
    - "(do (i|we) have|are there|is there) [any|a|an] ({kind}|{kinds}) [set|running|on]"
    - "(when|what time) (is|does|will) <which> [set [for]|go off|ring|end|[be] (done|up)]"
  reply:
    - "[for] {length}"
    - "{all} [of them]"
    - "<which>"
    - "[the] ({total}|{clock} [{part}]|{name}) [one]"
