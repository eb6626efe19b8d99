count: cardinal-masculine
agreement:
  cardinal-feminine: [hour, minute, second, millisecond, pound, ounce, tablespoon, teaspoon, kilocalorie, GBP, INR]
to: à
score: à
and: "{} et {}"
per: "{} par {}"
millions: "{} de"
elisions: {de euros: "d'euros"}
version: version
dot: point
signs: {"→": à, "←": depuis, "↔": aller-retour, "↑": en hausse, "↓": en baisse, "±": plus ou moins, "×": fois,
  "÷": divisé par, "+": plus, "=": égale, "≠": différent de, "≈": environ, "<": inférieur à, ">": supérieur à,
  "≤": au plus, "≥": au moins, "^": puissance, "√": racine carrée de, "∞": "l'infini", "#": numéro}
marks: {"✓": oui, "✗": non, "☑": fait, "☐": à faire}
powers: {2: " au carré", 3: " au cube", other: " puissance {}"}
fractions: {pattern: "{} {}", rating: "{} sur {}", form: ordinal-masculine, 2: [demi], 3: [tiers], 4: [quart, quarts],
  other: ["{}", "{}s"],
  part_cues: {before: 'ajoutez?|les|aux', after: 'pleine?|d''\w+|d(?:e|u|es) (?!\d)\w+'},
  rating_cues: {before: 'noté?e?(?: de)?', after: 'étoiles?|points?'}}
currencies:
  EUR: {name: [euro, euros], cents: [centime, centimes]}
  USD: {name: [dollar, dollars], cents: [cent, cents]}
  GBP: {name: [livre, livres], cents: [penny, pence]}
day: {form: numbering, pattern: "{}", 1: premier}
time: {whole: "{hours}", minutes: "{hours} {minute}", midnight: minuit, suffixes: [h, heures]}
numerals:
  king: ["{}", ordinal-masculine]
  queen: ["{}", ordinal-feminine]
  ordinal_up_to: 1
  kings: Benoît Charles Édouard François Georges Guillaume Henri Jean Léon Louis Napoléon Paul Philippe Pie Ramsès
  queens: Catherine Élisabeth Elizabeth Marie
  counted: Acte Chapitre Partie Tome acte chapitre partie tome
