# Said in place of a block. A room may have no screen, so none is mentioned.
en:
  table: "There is a table, which I won't read out."
  code: "There is some code, which I won't read out."
de:
  table: "Hier steht eine Tabelle, die ich nicht vorlese."
  code: "Hier steht Code, den ich nicht vorlese."
es:
  table: "Hay una tabla, que no leeré en voz alta."
  code: "Hay código, que no leeré en voz alta."
fr:
  table: "Il y a un tableau, que je ne lirai pas."
  code: "Il y a du code, que je ne lirai pas."
ko:
  table: "표가 있는데, 읽지는 않을게요."
  code: "코드가 있는데, 읽지는 않을게요."
