"""The wording of a chat model that talks about the text instead of translating it."""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_APOLOGY = _any_of(
    r"\bI(?:['’]m| am) (?:sorry|unable|not able|afraid)|\bI (?:can(?:['’]|no)t|won['’]t|apologi[sz]e)",
    r"\b(?:sorry|unfortunately|Entschuldigung|leider)\b|tut mir leid|nicht in der Lage",
    r"\b(?:ich kann|kann ich|ich darf|darf ich|ich werde)\b[^.!?]{0,90}\b(?:nicht|kein\w*)\b",
    r"désolé|\bje ne (?:peux|suis) pas|lo siento|\bno puedo\b|mi dispiace|\bnon posso\b|desculpe|\bnão posso\b",
    r"извините|\bне могу\b|抱歉|对不起|我(?:无法|不能)|申し訳|できません",
)
_TASK = _any_of(
    r"translat|übersetz|tradu[icçz]|перев[ое]|翻译|翻訳|language model|Sprachmodell|\b(?:AI|KI|IA)\b",
    r"\b(?:this|that|your) (?:request|text|content)|\b(?:dies|Ihre|deine)\w* (?:Anfrage|Text|Inhalt)",
)
_TASK_IN_OTHER_WORDS = _any_of(_TASK.pattern, r"interpret|render|artificial|\b(?:text|content|request|query)")
_HELP = _any_of(r"\b(?:help|assist|aid|comply|(?:weiter)?helfen|behilflich|ayudar|aiutar|ajudar)|помочь|帮助|协助")
_SPEAKER = _any_of(
    r"\b(?:I|ich|je|here|hier|voici|aquí|ecco|aqui|вот|sure|gerne?|note|Anmerkung|Hinweis)\b",
    r"^As an?\b|^Als\b|以下|^\w+(?: \w+)?:",
)
# Either of _TASK and _HELP needs one of these, which are far quicker to look for.
_STEMS = (
    *("transl", "übersetz", "tradu", "перев", "翻", "model", " ai", " ki", " ia", "request", "text", "content"),
    *(
        "anfrage",
        "inhalt",
        "help",
        "assist",
        "aid",
        "comply",
        "helfen",
        "behilf",
        "ayud",
        "aiut",
        "ajud",
        "помоч",
        "助",
    ),
)


def talks_back(source: str, reply: str) -> bool:
    """People in a text apologise and speak of translations too, so only wording that the source lacks counts."""
    if not any(map(f" {reply.lower()}".__contains__, _STEMS)):
        return False
    if _TASK.search(reply) and not _TASK_IN_OTHER_WORDS.search(source):
        return bool(_APOLOGY.search(reply) or _SPEAKER.search(reply))
    return bool(
        _HELP.search(reply) and _APOLOGY.search(reply) and not (_HELP.search(source) or _APOLOGY.search(source))
    )
