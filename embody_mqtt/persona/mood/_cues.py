"""What agents say and the training text lacks. Patterns see one sentence, in lower case."""

import re

from embody_mqtt.protocol.vocabulary import Mood


def _words(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?=\w)(?:{'|'.join(alternatives)})\b")


_NOT = r"(?:n't| not|not)"

TROUBLE = _words(
    r"fail(?:ed|s|ing|ures?)?|errors?(?! (?:handl|messag|code|log|page|rate))|errored|crash(?:ed|es|ing)",
    r"warnings?|timed out|timing out|unreachable|unavailable|unresponsive|unhealthy|unsuccessful|offline",
    r"corrupt(?:ed)?|denied|refused|rejected|expired|aborted|outage|overheating|leak(?:ing|s)?|compromised",
    r"vulnerabilit(?:y|ies)|suspicious|unauthori[sz]ed|went wrong|be careful",
    r"data loss|stopped (?:work|respond)ing",
    r"(?:is|are|was|went|still|be|been|looks|seems|got) (?:down(?! (?:to|by|from|\d))|broken|stuck|jammed)",
    r"(?:disk|drive|storage|volume|partition|memory)\b[^,]{0,25} full|(?:almost|nearly) full",
    r"out of (?:disk|space|memory|storage)|no space left|running (?:low|out)|low (?:battery|on)|critically",
    r"battery (?:is )?(?:very )?(?:low|dead)|(?:smoke|monoxide|gas|intruder) (?:\w+ )?detected|went off",
    r"(?:(?<= a )|(?<=some )|(?<=any )|(?<=no )|(?<=having ))(?:problems?|issues?|trouble)",
    r"lost (?:the )?(?:connection|power|contact)",
    r"(?:could|can|ca)"
    + _NOT
    + r" (?:be )?(?:reach|connect|find|found|open|access|load|read|write|save|start"
    r"|run|send|install|complete|finish|log|fetch|resolve|locate|verify|download|restore)(?:e?d)?",
    r"(?:unable|(?:was|am|is|were)" + _NOT + r" able) to",
    r"(?:did|does|do|is|are|has|wo)" + _NOT + r" (?:respond|work|pass|complete|finish|succeed|start|compile"
    r"|boot|connect|go through)(?:ing|e?d)?|not (?:respond|work)ing",
)
RECOVERY = _words(
    r"fixed|resolved|repaired|recovered|patched|succeeded",
    r"(?:works|working|passes|pass|passing) (?:now|again)",
    r"now (?:works|passes|pass)|back (?:up|online|to normal)|(?:is|are) gone",
)
# These look at the few words on either side of a cue, within its clause.
NEGATED_BEFORE = re.compile(
    r"(?:\b(?:no|not|never|none|nothing|zero|without|0)|n't)(?: (?!but\b|and\b|because\b)[\w']+){0,4} $"
)
NEGATED_AFTER = re.compile(r"[:= |*]+(?:0|none)\b(?! of| [a-z])|[- ]free")
SUPPOSED = _words(r"if|unless|whenever|in case|prevents?|avoids?|handles?|catch(?:es)?|means|raises")
CLAUSE_END = re.compile(r"[,;:—]| but ")

# Each with its weight, in the model's units.
PHRASES: list[tuple[Mood, float, re.Pattern[str]]] = [
    (Mood.SAD, 14, _words(r"sorry|apologi[sz]e|apologies|my (?:mistake|bad|fault)|forgive me|condolences")),
    (Mood.SAD, 3, _words(r"unfortunately|sadly|i was wrong|i messed up|i made a mistake")),
    (
        Mood.HAPPY,
        4,
        _words(
            r"(?:done|set|finished|fixed|ready|complete|passed|success|successfully|worked|works)(?=!)",
            r"(?:good|great) (?:news|morning|job|work)|you're welcome|my pleasure",
            r"happy to|glad|well done",
            r"all (?:done|green|good)|welcome (?:home|back)",
            r"congrat(?:s|ulations)|no (?:problem|worries)(?=!)",
        ),
    ),
    (Mood.EXCITED, 4, _words(r"can(?:'t|not) wait|thrilled|woo+ ?hoo+|hooray|let's go(?=!)|we did it")),
    (
        Mood.LOVING,
        4,
        _words(r"here for you|take care(?! of (?!yourself))|sweet dreams|sleep well|hugs?|care about you"),
    ),
    (Mood.PLAYFUL, 5, _words(r"just kidding|hehe+|ha(?:ha)+|knock,? knock|pun intended|beep,? boop")),
    (Mood.CURIOUS, 3, _words(r"i wonder|tell me more|hmm+|intriguing|^interesting|that's (?:odd|strange)")),
    (
        Mood.SURPRISED,
        4,
        _words(r"whoa|woah|did(?:n't| not) expect|was(?:n't| not) expecting|that's unexpected"),
    ),
]

# Talk of machines, the home, the clock and the weather is a report unless a cue says otherwise.
REPORT = _words(
    r"\d+|files?|folders?|process(?:es)?|servers?|scripts?|code|config|commands?|functions?|branch|commits?",
    r"logs?|cache|containers?|database|lights?|lamp|doors?|thermostat|sensors?|timer|alarm|calendar|remind(?:er)?",
    r"temperature|degrees|humidity|forecast|rain|cloudy|sunny|winds?|snow|volume|emails?|list",
)
# So is a full sentence that speaks of nobody present, as an encyclopedia would.
PERSONAL = _words(r"i|me|my|we|us|our|you|your|that|this|it|so|such|what|how|oh")

KOREAN_TROUBLE = re.compile(
    r"실패|오류|에러|장애|경고|위험|고장|누수|걱정|조심|문제[가는]? ?(?:생|발생|있)|가득 ?[찼차]|부족"
    r"|수[가는]? 없|못했|응답[이하]지? ?(?:없|않)|시간 초과|끊[겼어]"
)
KOREAN_RECOVERY = re.compile(r"해결|복구|고쳤|수정했")
KOREAN_WORDS: list[tuple[Mood, float, re.Pattern[str]]] = [
    (Mood.SAD, 14, re.compile(r"죄송|미안|슬[퍼프픈픕]|안타[깝까]|아쉽|아쉬[워운]|속상|[ㅠㅜ]{2}")),
    (
        Mood.HAPPY,
        5,
        re.compile(
            r"감사[합해드]|고마[워운]|고맙|기[뻐쁘쁜쁩]|다행|성공|행복|반[가갑][워습]|천만에"
            r"|좋[아네]요|좋은 아침"
            r"|완료[가-힣]{0,5}!"
        ),
    ),
    (Mood.EXCITED, 6, re.compile(r"기대[돼되됩]|신[나난납]|설[레렙]|대박|축하|만세")),
    (Mood.LOVING, 6, re.compile(r"사랑[해합]|보고 싶었|소중[해한]|힘내|응원[해할합]|잘 자요|좋은 꿈")),
    (Mood.PLAYFUL, 6, re.compile(r"[ㅋㅎ]{2}|농담|장난이[에야었]|웃[겨기]|메롱|헤헤")),
    (Mood.CURIOUS, 6, re.compile(r"궁금[해하합]|흥미[롭로]|신기[해하]")),
    (Mood.SURPRISED, 6, re.compile(r"깜짝|놀[랐랍라]|세상에[,!]|헉|우와")),
]
# Korean negates after the word: "오류 없이", "실패하지 않았", "걱정 마세요", "실패 0건".
KOREAN_NEGATED = re.compile(
    r"(?:나 [가-힣]{1,3}|[가-힣]{0,2}):? ?(?:전혀 |하나도 )?"
    r"(?:없|0 ?[건개]|마세요|아[니닙]|(?:발생|발견|감지)?[하되]?지[는도]? ?(?:않|마|못))"
)

EMOJI: dict[str, Mood] = {
    emoji: mood
    for mood, group in {
        Mood.HAPPY: "😀😃😄😁😊🙂☺😌😎👍👏🙌",
        Mood.EXCITED: "🎉🎊🥳🤩🚀",
        Mood.LOVING: "❤♥💕💖💗💓💞💛💚💙💜🧡🥰😍😘🤗🫶🫂",
        Mood.PLAYFUL: "😂🤣😆😜😝😛😉😏🙃🤪😋🤭",
        Mood.CURIOUS: "🤔🧐🤨",
        Mood.SURPRISED: "😮😯😲😳🤯😱",
        Mood.SAD: "😢😭😞😔😥☹🙁💔",
        Mood.CONCERNED: "😟😰😨😧😬😠😡⚠🚨❌",
    }.items()
    for emoji in group
}
