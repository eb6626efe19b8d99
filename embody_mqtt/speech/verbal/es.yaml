count: cardinal-masculine
agreement:
  cardinal-feminine: [hour, mile, mile-per-hour, pound, ounce, hectare, tablespoon, teaspoon, kilocalorie, GBP, INR]
to: a
score: a
and: "{} y {}"
per: "{} por {}"
millions: "{} de"
version: versión
dot: punto
signs: {"→": a, "←": desde, "↔": ida y vuelta, "↑": sube, "↓": baja, "±": más o menos, "×": por, "÷": dividido entre,
  "+": más, "=": igual a, "≠": distinto de, "≈": aproximadamente, "<": menor que, ">": mayor que, "≤": como máximo,
  "≥": como mínimo, "^": elevado a, "√": raíz cuadrada de, "∞": infinito, "#": número}
marks: {"✓": sí, "✗": "no", "☑": hecho, "☐": pendiente}
powers: {2: " al cuadrado", 3: " al cubo", other: " elevado a {}"}
fractions: {pattern: "{} {}", rating: "{} de {}", form: ordinal-masculine, 2: [medio], 3: [tercio, tercios],
  16: [dieciseisavo, dieciseisavos], 32: [treintaidosavo, treintaidosavos], other: ["{}", "{}s"],
  part_cues: {before: 'añade|agrega|usa', after: 'partes?|llen[oa]|del? (?!(?:las? )?\d)\w+'},
  rating_cues: {before: 'nota|puntuación|valoración', after: 'estrellas?|puntos?'}}
currencies:
  EUR: {name: [euro, euros], cents: [céntimo, céntimos]}
  USD: {name: [dólar, dólares], cents: [centavo, centavos]}
  MXN: {name: [peso, pesos], cents: [centavo, centavos]}
  GBP: {name: [libra, libras], cents: [penique, peniques]}
day: {form: numbering, pattern: "{}"}
time: {whole: "{hour} en punto", with_half: "{hour}", minutes: "{hour} y {minute}", suffixes: [h, horas, en punto]}
numerals:
  king: ["{}", ordinal-masculine]
  queen: ["{}", ordinal-feminine]
  ordinal_up_to: 10
  kings: Alejandro Alfonso Benedicto Carlos Enrique Felipe Fernando Francisco Jaime Juan León Luis Pablo Pedro Pío Ramsés
  queens: Catalina Isabel Juana María
  counted: Acto Capítulo Parte Siglo Tomo acto capítulo parte siglo tomo
