# Words that cannot end a sentence, by language, in lower case. Those `in_a_statement` can end a question, as in
# "What is it set to?". A word that often ends a command, such as "on", "aus" or "it", is left out.
en:
  always: a an the and or but because if than my your our their its i i'd i'm i'll very
  in_a_statement: of to with for from at into about as is are some
de:
  always: der dem den des einen einem einer und oder aber weil dass wenn für von zum zur im am meinen
fr:
  always: le la les un une des du de au aux et ou mais que si mon ma mes ton ta tes pour dans sur je
es:
  always: el la los las un una unos unas del de al a y o pero que porque mi mis tu tus con para en
ko:
  always: 그리고 그런데 근데 그래서 하지만 또는 아니면 그 저 좀 내 제
