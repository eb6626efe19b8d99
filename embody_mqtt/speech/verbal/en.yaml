# Only the words that Babel and unicode-rbnf lack. A form, such as `ordinal`, names a rule set of CLDR's.
count: cardinal
# Engines read a bare number well, and only in English does its form never depend on its noun.
spells_bare_numbers: true
to: to
score: to
and: "{} and {}"
per: "{} per {}"
version: version
dot: point
signs: {"→": to, "←": from, "↔": to and from, "↑": up, "↓": down, "±": plus or minus, "×": times, "÷": divided by,
  "+": plus, "=": equals, "≠": is not, "≈": about, "<": less than, ">": greater than, "≤": at most, "≥": at least,
  "^": to the power of, "√": the square root of, "∞": infinity, "#": number}
marks: {"✓": "yes", "✗": "no", "☑": done, "☐": to do}
powers: {2: " squared", 3: " cubed", other: " to the power of {}"}
fractions: {pattern: "{} {}", rating: "{} out of {}", form: ordinal, 2: [half, halves], 4: [quarter, quarters],
  other: ["{}", "{}s"],
  # Patterns for the words that tell "3/4" from a date.
  part_cues: {before: 'add|use|mix|pour|stir in|equal to', after: 'of|full|empty|done|as|off|(?:the|an?) (?:way|size|price|time)'},
  rating_cues: {before: 'rated(?: it)?|rating(?: of| is)?|scored?(?: of| is)?|(?:gives?|gave) it(?: an?)?|solid', after: 'stars?|points?|rating'}}
# Babel's names are a bank's: "US dollars".
currencies:
  USD: {name: [dollar, dollars], cents: [cent, cents]}
  EUR: {name: [euro, euros], cents: [cent, cents]}
  GBP: {name: [pound, pounds], cents: [penny, pence]}
  INR: {name: [rupee, rupees], cents: [paisa, paise]}
  CAD: {name: [Canadian dollar, Canadian dollars], cents: [cent, cents]}
  AUD: {name: [Australian dollar, Australian dollars], cents: [cent, cents]}
  JPY: {name: [yen]}
  KRW: {name: [won]}
day: {form: ordinal, month_first: "{}", pattern: "{} of"}
time: {whole: "{hour} o'clock", with_half: "{hour}", late: "{twelve} PM", midnight: midnight,
  early: "{hour} oh {minute}", minutes: "{hour} {minute}", suffixes: ["o'clock"]}
numerals:
  king: ["the {}", ordinal]
  queen: ["the {}", ordinal]
  i_is_a_word: true
  kings: Alexander Alfonso Benedict Carlos Charles Clement Constantine Edward Felipe Ferdinand Francis Frederick George
    Gregory Gustaf Harald Henry Innocent Ivan James John Leo Louis Mehmed Napoleon Nicholas Otto Paul Peter Philip Pius
    Ptolemy Ramesses Ramses Richard Rudolf Thutmose Wilhelm William
  queens: Catherine Cleopatra Elizabeth Isabella Margrethe Mary
  counted: Act Apollo Article Book Chapter Class Episode Level Part Phase Rocky Section Stage Title Type Volume War
