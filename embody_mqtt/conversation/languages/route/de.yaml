lines:
  not_taken: "Dabei kann ich leider nicht helfen."
  step_failed: "Da ist leider etwas schiefgegangen."
