# Answers to the agent's question, by language. Case and punctuation do not count, and any key may be left out.
# A sentence agrees if it starts with a word of `plain_yes`, or has only words of that, `other_yes` and `going_ahead`.
# `plain_no` picks a choice that starts with a no. `numbers`, `ordinals` and `letters` name the first choice, the
# second and so on, with a bar between the names of one. `around` may stand anywhere, and `after` at the end.
en:
  plain_yes: ["yes", yeah, yep]
  other_yes: [sure, okay, approve, approved]
  going_ahead: [please, it, that, i, do, go, ahead, "on", continue, proceed, allow, run, fine]
  plain_no: ["no", nope]
  numbers: [one, two, three, four]
  ordinals: [first|1st, second|2nd, third|3rd, fourth|4th]
  letters: [ay, be|bee, see|sea, dee]
  around: [option, choice, number, letter, the, please]
  after: [one]
ko:
  other_yes: [네, 예, 응, 그래, 그래요, 좋아, 좋아요, 승인]
  going_ahead: [해, 해요, 해줘, 줘, 주세요, 계속, 계속해, 진행, 진행해, 승인해]
  plain_no: [아니, 아니요, 아니오]
  ordinals: [1번|첫 번째|첫번째, 2번|두 번째|두번째, 3번|세 번째|세번째, 4번|네 번째|네번째]
  letters: [에이, 비, 씨, 디]
  around: [번]
  after: [거, 것]
de:
  plain_yes: [ja, jawohl]
  other_yes: [klar, gern, gerne, einverstanden, genehmigt, erlaubt]
  going_ahead: [bitte, mach, tu, das, es, weiter, los, nur, in ordnung, erlauben, genehmigen]
  plain_no: [nein, nee]
  numbers: [eins, zwei, drei, vier]
  ordinals: [erste|ersten|erstens, zweite|zweiten|zweitens, dritte|dritten|drittens, vierte|vierten|viertens]
  around: [option, nummer, buchstabe, der, die, das, den, bitte]
fr:
  plain_yes: [oui, ouais]
  other_yes: [approuvé, volontiers]
  going_ahead: [d'accord, bien sûr, vas-y, allez-y, fais-le, continue, continuez, j'approuve, s'il te plaît, vous]
  plain_no: [non]
  numbers: [un|une, deux, trois, quatre]
  ordinals: [premier|première|1er, deuxième|second|seconde|2e, troisième|3e, quatrième|4e]
  around: [l'option, option, choix, numéro, lettre, le, la, s'il te plaît, s'il vous plaît]
es:
  plain_yes: [sí]
  other_yes: [si, vale, claro, aprobado]
  going_ahead: [por favor, de acuerdo, adelante, hazlo, dale, sigue, continúa, lo apruebo]
  plain_no: ["no"]
  numbers: [uno|una, dos, tres, cuatro]
  ordinals: [primero|primera, segundo|segunda, tercero|tercera, cuarto|cuarta]
  around: [opción, número, letra, el, la, por favor]
