lines:
  answer_follows: "I'm still working on it. I'll tell you when I have the answer."
  answer_held: "I'm still working on it. Talk to me again in a while, and I'll give you the answer."
  late_answer: "About your earlier request:"
  part_lost: "Part of the answer was lost."
  noted: "Okay."
  cannot_ring: "But I have no speaker to ring on, so it will only show on a screen."
