count: cardinal-masculine
agreement:
  cardinal-feminine: [hour, minute, second, millisecond, kilowatt-hour, mile, mile-per-hour, ounce, gallon, kilocalorie, INR]
to: bis
score: zu
becomes: auf
and: "{} und {}"
per: "{} pro {}"
version: Version
dot: Punkt
signs: {"→": zu, "←": von, "↔": hin und zurück, "↑": aufwärts, "↓": abwärts, "±": plus minus, "×": mal,
  "÷": geteilt durch, "+": plus, "=": gleich, "≠": ungleich, "≈": etwa, "<": kleiner als, ">": größer als,
  "≤": höchstens, "≥": mindestens, "^": hoch, "√": Wurzel aus, "∞": unendlich, "#": Nummer}
marks: {"✓": ja, "✗": nein, "☑": erledigt, "☐": offen}
powers: {other: " hoch {}"}
fractions: {pattern: "{} {}", rating: "{} von {}", form: ordinal, 2: [halb], other: ["{}l"],
  part_cues: {before: 'nimm|etwa', after: 'de[rs]|eine[rs]|aller|voll|TL|EL'},
  rating_cues: {before: 'Bewertung|Wertung|Note', after: 'Sterne?n?|Punkte?n?'}}
currencies:
  EUR: {name: [Euro], cents: [Cent]}
  USD: {name: [Dollar], cents: [Cent]}
  GBP: {name: [Pfund], cents: [Penny, Pence]}
  CHF: {name: [Franken], cents: [Rappen]}
day:
  form: ordinal-r
  pattern: "{}"
  and: und
  or: oder
  after: {ordinal-n: [am, vom, zum, den, dem, des, bis, ab, seit], ordinal: [der]}
time: {whole: "{hour} Uhr", minutes: "{hour} Uhr {minute}", agrees_up_to: 0, suffixes: [Uhr, h]}
numerals:
  king: ["der {}", ordinal]
  queen: ["die {}", ordinal]
  has_dot: true
  kings: Alexander Benedikt Charles Eduard Franz Friedrich Georg Gregor Heinrich Johannes Joseph Karl Leo Ludwig
    Maximilian Napoleon Otto Paul Peter Philipp Pius Ramses Richard Wilhelm
  queens: Elisabeth Elizabeth Katharina Kleopatra Maria
  counted: Akt Band Kapitel Klasse Phase Stufe Teil Typ
