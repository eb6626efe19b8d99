"""Where a sentence ends, and where its first clause may be cut off."""

import re
from collections.abc import Callable, Sequence

# Scripts that put no space after a sentence.
WIDE_STOPS = "。！？｡"
WIDE_MARKS = WIDE_STOPS + "，、；"
# Hindi's and Burmese's, which may or may not have a space after them.
BAR_STOPS = "।॥။"
CLOSERS = "\"'”’“‘»«)」』）"
OPENERS = "\"'“‘„‚«»(¿¡"
STOPS = (*".!?…؟۔։።\u037e", *BAR_STOPS, *WIDE_STOPS)
PAUSES = (*",;:—–،၊\u0387，、；",)

GERMAN_MONTH = re.compile(
    r"(Januar|Jänner|Februar|März|April|Mai|Ju[nl]i|August|September|Oktober|November|Dezember)\b"
    r"|(Jan|Feb|Mär|Apr|Aug|Sept?|Okt|Nov|Dez)\."
)
_WEEKDAY = re.compile(
    r"((mon|tues|wednes|thurs|fri|satur|sun)day|(mon|diens|donners|frei|sams|sonn)tag|mittwoch|lunes|martes"
    r"|miércoles|jueves|viernes|sábado|domingo|(lun|mar|mercre|jeu|vendre|same)di|dimanche|\w요일),",
    re.IGNORECASE,
)
_TITLE = re.compile(
    r"(Mrs?|Ms|Dra?|Prof|Mt|Gen|Capt|Lt|Sgt|Rev|Sra|Srta|Sres|Dña|Avda|Mme|Mlle|Hrn?|[eE]\.g|[iI]\.e|vs|cf"
    r"|[zZ]\.B|[dD]\.h|bzw|bspw|evtl|ggf|inkl|exkl|zzgl|[vV]gl|sog|ej)\."
)
_INITIALS = re.compile(r"([A-Z]\.)+|(St|Sr|Ph\.D|EE\.UU)\.")
_LETTER = re.compile(r"[^\W\d_]\.")
_SHORTENED = re.compile(
    r"(etc|approx|ca|inc|ltd|co|corp|jr|sr|ave|rd|st|dept|est|fig|vol|pp?|min|max|sec|hrs?|ft|lbs?|oz|tsp|tbsp"
    r"|jan|feb|mar|apr|ju[nl]|aug|sept?|oct|nov|dec|mon|tues?|wed|thu(rs)?|fri|al|[a-z](\.[a-z])+"
    r"|rs|nr|tel|usw|mio|mrd|uds?|págs?|núm|aprox)\.",
    re.IGNORECASE,
)
# Measures, which are short forms only after a number: "12 in. long", but "Come in."
_MEASURE = re.compile(
    r"[\d¼-¾][ -]?(in|yds?|mi|sq|cu|fl|gal|qts?|pts?|doz|pcs?|pkgs?|wks?|mos?|yrs?|mins|secs|deg|tbs"
    r"|stk|pck|pkg|msp|cdas?|cdtas?|cuil|gr|seg)\.$",
    re.IGNORECASE,
)
# After these, a capital is more often a noun or a name than the start of a sentence.
_OWN_SHORTENED = {
    "de": re.compile(
        r"(Fr|Mo|Di|Mi|Do|Sa|Std|Sek|Min|Mio|Mrd|Tsd|Abs|Abb|Kap|Jh|Chr|Okt|Dez|Dipl|Ing|\w*[sS]tr|ca|max|min"
        r"|mind|geb|gem|lt|allg|bzgl|insb|u\.a|v\.a|z\.T|u\.U)\."
    ),
    "es": re.compile(
        r"(Av|Lic|Ing|Arq|Gral|Sta|Sto|Profa|Vds?|Uds?|EE|UU|Cía|[dD]pto|art|cap|ene|abr|dic)\."
    ),
    "fr": re.compile(r"(MM|Ste|av|bd|env|ex|janv|févr|avr|juil|déc)\."),
}
_ENGLISH_OPENERS = (
    r"The|Th(is|at|ey|en|ere|ese)|It|I|We|You|He|She|An?|But|And|So|If|In|Wh(at|en|ich|y)|How|Do|Is"
)
_OPENS_SENTENCE = {
    language: re.compile(rf"({words})(?![\w.])")
    for language, words in {
        "en": _ENGLISH_OPENERS,
        "de": r"D(er|ie|as|en|em|u|a|ann|ort|anach|iese[rs]?)|E[rs]|Sie|Ich|Wir|Ihr|Eine?|Aber|Und|[AI]m|In"
        r"|W(as|er|ie|o|enn|ann)|Bitte|Heute|Soll",
        "es": r"El|Él|Ella|L[ao]s?|Una?|Es|Est[aáeo]|Yo|Pero|Y|En|No|Si|Hay|Luego|Qué|Cómo",
        "fr": r"Les?|La|Une?|Ils?|Elles?|Je|Nous|Vous|On|Ce|Mais|Et|Puis",
    }.items()
}
_ORDINAL = re.compile(rf"((\d{{1,2}}\.?|{GERMAN_MONTH.pattern})[-–/])?\d{{1,3}}\.(\d\d?\.)?")
_GERMAN_ARTICLE = re.compile(
    r"d(e[mnrs]|ie|as)|[ai]m|ins|vom|zu[mr]|beim|([dms]?ein|ihr|unser|jed|dies)(e[mnrs]?)?", re.IGNORECASE
)
_ALSO_ENGLISH = ("am", "die", "den", "dies")
_LAST_STEP = 20
_QUOTING_PARTICLE = re.compile(r"と(?!ころ|ても|にかく)|って|など|[をがの]")
_GREEK_QUESTION = re.compile(r"[\u0370-\u03ff\u1f00-\u1fff].*;$")
_JOINS_CLAUSES = frozenset(("and", "but", "because", "so", "which", "while", "although", "unless"))
_WORDS_BEFORE_JOIN = 4
_NUMBER = re.compile(r"\d|\b(hundred|thousand|[mb]illion|dollars?|pounds?|euros?|hours?|minutes?)\b")
_NUMBER_START = re.compile(r"[-−–+$€£]?\d|[-−–+$€£]$")

# Given the next word, whether the sentence ended before it.
Verdict = Callable[[str], object]


def ends_sentence(word: str, before: str, language: str) -> bool | Verdict:
    """`before` is the sentence's previous word, if it has one."""
    bare = word.rstrip(CLOSERS).lstrip(OPENERS)
    if bare.endswith(";") and (language == "el" or _GREEK_QUESTION.search(before + bare)):
        return True
    if not bare.endswith(STOPS) or _TITLE.fullmatch(bare):
        return False
    is_closed = word[-1] in CLOSERS
    if is_closed and bare[-1] in WIDE_STOPS:
        return lambda following: not _QUOTING_PARTICLE.match(following)
    if _ORDINAL.fullmatch(bare) and not is_closed:
        return _after_number(bare, before, language)
    if (verdict := _after_short_form(bare, before, language)) is not None:
        return verdict
    if (is_closed and bare[-1] in "!?") or bare.endswith(("..", "…")):
        return _starts_anew
    return (lambda following: not following[0].islower()) if is_closed else True


def _starts_anew(following: str) -> bool:
    return not (following[0].islower() or following[0].isdigit())


def _opens_sentence(language: str) -> Verdict:
    return _OPENS_SENTENCE.get(language, _OPENS_SENTENCE["en"]).match


def _after_short_form(bare: str, before: str, language: str) -> Verdict | None:
    own = _OWN_SHORTENED.get(language)
    is_letter = bare.isascii() and _LETTER.fullmatch(bare)
    if (
        _INITIALS.fullmatch(bare)
        or (own and own.fullmatch(bare))
        or (is_letter and _LETTER.fullmatch(before))
    ):
        return _opens_sentence(language)
    if bare == "No." and before:
        return lambda following: not following[0].isdigit()
    if is_letter:
        return lambda following: _starts_anew(following) and not _LETTER.match(following)
    return _starts_anew if _SHORTENED.fullmatch(bare) or _MEASURE.search(f"{before} {bare}") else None


def _after_number(number: str, before: str, language: str) -> bool | Verdict:
    """Many languages write an ordinal with a stop. A German date is kept whole in any voice."""
    opens = _opens_sentence(language)
    has_article = _GERMAN_ARTICLE.fullmatch(before)
    if has_article and (language == "de" or before.lower() not in _ALSO_ENGLISH):
        return _opens_sentence("de")
    if not before and number[:-1].isdecimal() and int(number[:-1]) <= _LAST_STEP:
        return lambda following: following[0].isdigit() or opens(following)
    if language != "en":
        return lambda following: (
            not (following[0].islower() or following in ("-", "–") or GERMAN_MONTH.match(following))
        )
    if has_article or not before or _WEEKDAY.fullmatch(before):
        return lambda following: not GERMAN_MONTH.match(following)
    return True


def ends_clause(words: Sequence[str], cut: int, coming: str) -> bool:
    """Never inside a number, a date or a time. `coming` is what has arrived of the word after `words`."""
    last, following = words[cut - 1].rstrip(CLOSERS), words[cut] if cut < len(words) else coming
    if last.endswith(PAUSES):
        is_open = last in ("–", "—") or re.search(r"\d(st|nd|rd|th|\.|[일월年月日])?.$", last)
        may_go_on = not following.strip("*_") or _NUMBER_START.match(following.lstrip("*_"))
        return not (_WEEKDAY.fullmatch(last) or (is_open and may_go_on))
    if not (_WORDS_BEFORE_JOIN <= cut < len(words) and following in _JOINS_CLAUSES):
        return False
    return following != "and" or not _NUMBER.search(" ".join(words[cut - 2 : cut]))
