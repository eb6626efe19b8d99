lines:
  home_unconfirmed: "홈 어시스턴트에서 확인을 받지 못했어요. 그래도 실행될 수는 있어요."
  home_failed: "홈 어시스턴트가 실행하지 못했어요."
