spaces: optional
cues: "타이머|알람|알림|리마인|깨워|알려|말해|남았|남은|분|초|시간|스누즈"
openers: "저기|그럼|그리고"
skip: "좀"
not_in_name: "타이머|알람|으로|모든|전부|그리고|말고|하고|화재|취소|삭제|해제|연장|정지|중지|내일|오늘|오전|오후|<calendar>"
not_in_text: "<calendar>|내일|모레"
rules:
  calendar: "매일|매주|마다|요일|주말|평일|다음 주|다음 달|{digits} (월|일)"
  please: "[줘[요]|주세요|줄래[요]|요|라]"
  set: "(맞춰|설정[해]|시작[해]|켜|해|걸어|만들어|세팅[해]) [놔] <please>"
  o: "[을|를|은|는|이|가]"
  at: "[{day}] [{part}] {clock} [에|로|으로]"
  in: "{length} (뒤|후|있다가) [에|로]"
  for: "{length} [짜리|으로|로|동안|간|만]"
  tell: "(알려|말해|리마인드 해|상기시켜) <please>"
  which: "[{all}] [{here}] [{total} [짜리]|[{day}] [{part}] {clock}] [{name}] {kind}[들]<o> [{all}]"
lists:
  length:
    "{hours} 시간 [{minutes} 분] [{seconds} 초]": 0
    "{minutes} 분 [{seconds} 초]": 0
    "{seconds} 초": 0
    "{hours} 시간 반|반 시간": 1800
    "{minutes} 분 반": 30
  clock:
    "{hour} 시 [{minute} 분|{before} 분 전|정각]|{hour} {minute}": 0
    "{hour} 시 반": 30
    "정오": 720
    "자정": 0
  day: {"오늘": 0, "내일": 1, "[내일] 모레": 2}
  part: {"오전|새벽": am, "오후": pm, "아침": morning, "낮": afternoon, "저녁": evening, "밤": night}
  kind: {"타이머": timer, "알람": alarm, "알림|리마인더": reminder}
  all: {"모든|모두|전부 [다]|[둘] 다|전체": true}
  here: {"여기|이 방[의]": true}
number_endings: "시|분|초"
sentences:
  cancel:
    - "<which> (취소[해]|삭제[해]|지워|없애) <please>"
  stop:
    - "<which> (꺼|그만|중지[해]|정지[해]|종료[해]|멈춰) <please>"
  pause:
    - "<which> (일시 (정지|중지)[해]|(잠깐|잠시) 멈춰) <please>"
  resume:
    - "<which> (재개[해]|계속[해]|다시 (시작[해]|켜)) <please>"
  add:
    - "[<which> [에]] {length} [만] [더] (추가[해]|연장[해]|늘려|더해) <please>"
  snooze:
    - "[{length}] (스누즈|다시 알림) [해] <please>"
  remove:
    - "<which> [에서] {length} [만] (줄여|빼) <please>"
  status:
    - "[<which>] [시간[이]] (얼마나|몇 분) 남았(어[요]|나요|니|지|습니까)"
    - "[<which>] 남은 시간[은|이] [알려 <please>|얼마야]"
    - "<which> (확인[해] <please>|목록|상태|뭐 있어[요]|몇 시(야|예요|에 울려))"
  start timer:
    - "[{name}] 타이머<o> <for> [<set>]"
    - "<for> [{name}] 타이머<o> [<set>]"
    - "{name} <for> 타이머<o> [<set>]"
    - "[{name}] 타이머<o> (맞춰|설정[해]|시작[해]) <please>"
  start alarm:
    - "[나|나를] (<in>|<at>) 깨워 <please>"
    - "(<in>|<at>|<for>) 알람<o> [<set>]"
    - "알람<o> (<in>|<at>) [<set>]"
  start reminder:
    # "알려 줘" also asks for facts, as in "3시에 날씨 알려 줘", so a reminder needs a quoted thought or a task.
    - "(<in>|<at>) <tell>"
    - "(<in>|<at>) {text} (고 알려 <please>|(리마인드 해|상기시켜) <please>|(알림|리마인더)<o> [<set>])"
  reply:
    - "<for> [요]"
    - "{all} [요]"
    - "<which> [요]"
    - "([{part}] {clock}|{name}) [거] [요]"
