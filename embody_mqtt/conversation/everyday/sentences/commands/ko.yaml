# A recogniser puts Korean's spaces in different places each time.
settings: {ignore_whitespace: true}
skip_words: [좀, 제발]
lists:
  level: {range: {from: 0, to: 100}}
  too_high: {range: {from: 101, to: 999, words: false}}
expansion_rules:
  kindly: "[요|줘|줘요|주세요|줄래]"
  the_volume: "(볼륨[을]|소리[를]|음량[을])"
  the_microphone: "마이크[를]"
  night_mode: "(야간|나이트|취침)모드[를]"
intents:
  Repeat:
    data:
      - sentences: ["다시[한번](말해|얘기해)[봐]<kindly>", "[방금]뭐라고[했어|했지][요]"]
  HassSetVolumeRelative:
    data:
      - sentences: ["[<the_volume>][조금][더]크게[말해|해]<kindly>", "<the_volume>[조금][더](키워|올려|높여)<kindly>"]
        slots: {volume_step: up}
      - sentences: ["[<the_volume>][조금][더]작게[말해|해]<kindly>", "<the_volume>[조금][더](줄여|내려|낮춰)<kindly>"]
        slots: {volume_step: down}
  HassSetVolume:
    data:
      - sentences:
          - "<the_volume>[ ]({level:volume_level}|{too_high:volume_level})[ ][%|퍼센트|프로][으로|로][ ][해|맞춰|설정해|설정]<kindly>"
      - sentences: ["<the_volume>최대[로][해]<kindly>"]
        slots: {volume_level: 100}
  Mute:
    data:
      - sentences: ["[<the_microphone>]음소거[해]<kindly>", "<the_microphone>꺼<kindly>"]
  Unmute:
    data:
      - sentences: ["[<the_microphone>]음소거(해제[해]|풀어)<kindly>", "<the_microphone>켜<kindly>"]
  NightModeOn:
    data:
      - sentences: ["<night_mode>[켜|시작[해]]<kindly>"]
  NightModeOff:
    data:
      - sentences: ["<night_mode>(꺼|해제[해]|종료[해])<kindly>"]
  HassGetCurrentTime:
    data:
      - sentences: ["[지금]몇시[야|예요|에요|니|입니까]"]
  HassGetCurrentDate:
    data:
      - sentences: ["오늘[은|이]([몇월]며칠|무슨요일)[이야|이에요|인가요|이지]"]
  NewConversation:
    data:
      - sentences: ["(새|새로운)대화[를][시작[해|하자]]<kindly>", "대화[를](새로시작|초기화)[해|하자]<kindly>"]
  StillThere:
    data:
      - sentences: ["(아직[거기]|거기)(있어[요]|있니)", "[지금]뭐하고있어[요]", "아직(하고|듣고)있어[요]"]
