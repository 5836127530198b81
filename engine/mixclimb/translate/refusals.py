"""The wording of a chat model that talks about the text instead of translating it."""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_DECLINING = _any_of(
    r"\bI(?:['’]m| am) (?:sorry|unable|not able)|\bI (?:can(?:['’]|no)t|won['’]t|apologi[sz]e|must decline)",
    r"tut mir leid|\bich bin nicht in der Lage|^Entschuldigung\b",
    r"\b(?:ich kann|kann ich|ich darf|darf ich)\b[^.!?]{0,90}\b(?:nicht|kein\w*)\b",
    r"je suis désolé|\bje ne (?:peux|suis) pas|lo siento|\bno puedo\b|mi dispiace|\bnon posso\b|desculpe|\bnão posso\b",
    r"извините|\bне могу\b|抱歉|对不起|我(?:无法|不能)|申し訳",
)
_TRANSLATING = _any_of(r"translat|übersetz|tradu[icçz]|перев(?:од|е[дл]|ест)|翻译|翻訳|language model|Sprachmodell")
_TRANSLATING_IN_OTHER_WORDS = _any_of(_TRANSLATING.pattern, r"interpret|\brender|\bdubb")
_HELPING = _any_of(
    r"\b(?:help|assist|comply|request|(?:weiter)?helfen|behilflich|Anfrage)",
    r"\b(?:aider|ayudar|aiutar|ajudar)|помочь|帮助|协助",
)
_AS_A_REMARK = _any_of(r"[:(：]|\b(?-i:I|[Ii]ch|[Jj]e)\b|^As an?\b|^Als\b")
_CHATTER = _any_of(
    r"^(?:German|Deutsch|English|French|Français|Spanish|Español|Italian|Portuguese|Russian|Chinese|Japanese)"
    r"(?: \w+)?:",
    r"^(?:Sure|Certainly|Of course)[!,]|let me know if|earlier part of the document|frühere\w* Teil des Dokuments",
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm][ey]|[Ww]e|us|[Oo]ur|[Cc]an['’]t|[Cc]annot)\b")
_REGRET = _any_of(r"sorry|apolog|regret|excuse|pardon|afraid|condolen|pity")
_DENIAL = _any_of(
    r"n['’]t\b|\b(?:cannot|no[rt]?|never|no\w+|fail\w*|hardly|beyond|without|only|(?:un|im|in|dis)\w{4,})\b"
)
# A reply with none of these cannot match, and they are far quicker to look for.
_STEMS = (
    "sorry", "able", "can", "won", "apolog", "decline", "leid", " ich ", "entschuld", "désol", " je ", "siento",
    "puedo", "dispiace", "posso", "desculp", "извин", "могу", "歉", "不", "无法",
    "訳", "transl", "übersetz", "tradu", "перев", "翻", "model",
    ":", "sure", "certain", "course", "know", "do",
)  # fmt: skip


def talks_back(source: str, reply: str, *, from_english: bool) -> bool:
    """Says whether a reply talks about its source. A text may apologise too, so only wording that it lacks counts."""
    if not any(map(f" {reply.lower()}".__contains__, _STEMS)):
        return False
    if (chatter := _CHATTER.search(reply)) and from_english and chatter[0].lower().rstrip("!,:") not in source.lower():
        return ":" not in chatter[0] or ":" not in source
    declines = _DECLINING.search(reply)
    if _TRANSLATING.search(reply) and not _TRANSLATING_IN_OTHER_WORDS.search(source):
        return bool(declines or _AS_A_REMARK.search(reply))
    if not declines or _DECLINING.search(source) or _REGRET.search(source):
        return False
    if from_english and not _FIRST_PERSON.search(source):
        return True
    return bool(_HELPING.search(reply)) and not (_DENIAL if from_english else _HELPING).search(source)
