lines:
  not_taken: "Sorry, I cannot help with that."
  step_failed: "Sorry, something went wrong."
