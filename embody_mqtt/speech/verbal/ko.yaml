count: cardinal-sinokorean
agreement:
  cardinal-native-attributive: [hour]
to: 에서
score: 대
before_to: ""
and: "{} {}"
per: "{1}당 {0}"
version: 버전
dot: 점
phone_zero: 공
below_zero: "영하 {}"
units: {percent: "{} 퍼센트", celsius: "{} 도", hour: "{} 시간"}
signs: {"→": 에서, "←": 왼쪽 화살표, "↔": 양방향, "↑": 상승, "↓": 하락, "±": 플러스 마이너스, "×": 곱하기, "÷": 나누기,
  "+": 플러스, "=": 은, "≠": 같지 않음, "≈": 약, "<": 작다, ">": 크다, "≤": 최대, "≥": 최소, "^": 의 거듭제곱,
  "√": 루트, "∞": 무한대, "#": 넘버}
marks: {"✓": 예, "✗": 아니요, "☑": 완료, "☐": 미완료}
powers: {2: "의 제곱", 3: "의 세제곱", other: "의 {} 제곱"}
fractions: {pattern: "{1}분의 {0}", rating: "{1} 중 {0}", form: cardinal-sinokorean, other: ["{}"],
  part_cues: {before: '약|전체의', after: '(?:컵|큰술|작은술|정도|만큼)\w*'},
  rating_cues: {before: '평점|별점|점수', after: '점\w*'}}
currencies:
  KRW: {name: [원]}
  USD: {name: [달러], cents: [센트]}
  EUR: {name: [유로], cents: [센트]}
  JPY: {name: [엔]}
time: {whole: "{hour} 시", minutes: "{hour} 시 {minute} 분", agrees_up_to: 12, suffixes: [시]}
numerals:
  king: ["{} 세", cardinal-sinokorean]
  queen: ["{} 세", cardinal-sinokorean]
  kings: 나폴레옹 람세스 루이 리처드 에드워드 윌리엄 제임스 조지 찰스 헨리
  queens: 메리 엘리자베스 예카테리나
  counted: 파트 챕터
