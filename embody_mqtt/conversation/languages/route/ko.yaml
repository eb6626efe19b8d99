lines:
  not_taken: "죄송해요, 그건 도와드릴 수 없어요."
  step_failed: "죄송해요, 문제가 생겼어요."
