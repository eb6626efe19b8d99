# Whole sentences, by language. Case and punctuation do not count.
# `stop` ends what the agent does. `refuse` does so only while it waits for an approval.
# `around` may stand before or after either.
# Some stops also begin longer commands, so a room waits to hear whether more follows. It always does after those
# under `often_begins`, and after those under `may_begin` only while the agent runs a tool.
en:
  stop: [stop, stop it, stop that, stop talking, cancel, cancel it, cancel that, abort, never mind, nevermind,
    forget it, forget that, forget about it, be quiet, quiet, shut up, enough, that's enough]
  refuse: ["no", nope, deny, denied, deny it, don't, don't do it, don't do that, do not do that]
  around: [please, okay, oh, "no", just, now, actually, wait, thanks, thank you]
  often_begins: [cancel]
  may_begin: [stop, abort]
ko:
  stop: [그만, 그만해, 그만해요, 그만해 줘, 그만하세요, 멈춰, 멈춰요, 멈춰 줘, 멈춰 주세요, 중지, 중지해, 정지, 스톱,
    취소, 취소해, 취소해요, 취소해 줘, 취소해 주세요, 됐어, 됐어요, 신경 쓰지 마, 조용히 해]
  refuse: [아니, 아니요, 아니오, 안 돼, 안 돼요, 하지 마, 하지 마세요, 거부]
  around: [제발, 이제, 아니, 잠깐]
de:
  stop: [stopp, halt, hör auf, aufhören, abbrechen, abbruch, brich ab, vergiss es, vergiss das, schon gut,
    lass es, sei still, ruhe, genug]
  refuse: [nein, ablehnen, tu das nicht]
  around: [bitte, nein, jetzt, ach, danke]
  may_begin: [stopp, halt]
fr:
  stop: [arrête, arrêtez, arrête ça, annule, annuler, annulez, annule ça, laisse tomber, laissez tomber, oublie,
    oublie ça, tais-toi, ça suffit]
  refuse: [non, refuse, ne fais pas ça]
  around: [s'il te plaît, s'il vous plaît, non, maintenant, merci]
  often_begins: [annule, annuler, annulez, oublie]
  may_begin: [arrête, arrêtez]
es:
  stop: [para, pare, párate, detente, alto, basta, cancela, cancelar, cancélalo, olvídalo, déjalo, no importa,
    cállate]
  refuse: ["no", rechaza, no lo hagas]
  around: [por favor, "no", ya, ahora, gracias]
  often_begins: [cancela, cancelar]
  may_begin: [para, pare]
