lines:
  answer_follows: "아직 작업 중이에요. 답이 나오면 알려 드릴게요."
  answer_held: "아직 작업 중이에요. 잠시 후에 다시 말을 걸어 주시면 답을 알려 드릴게요."
  late_answer: "아까 요청하신 내용이에요."
  part_lost: "답변의 일부가 사라졌어요."
  noted: "알겠어요."
  cannot_ring: "하지만 소리를 낼 스피커가 없어서 화면에만 표시돼요."
