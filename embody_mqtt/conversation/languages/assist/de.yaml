lines:
  answer_follows: "Ich arbeite noch daran. Ich sage Bescheid, sobald ich die Antwort habe."
  answer_held: "Ich arbeite noch daran. Sprich mich später noch einmal an, dann bekommst du die Antwort."
  late_answer: "Zu deiner Anfrage von vorhin:"
  part_lost: "Ein Teil der Antwort ist verloren gegangen."
  noted: "In Ordnung."
  cannot_ring: "Ich habe aber keinen Lautsprecher zum Klingeln, es erscheint also nur auf einem Bildschirm."
