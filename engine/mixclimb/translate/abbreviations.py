"""Tells the full stop of an abbreviation, an initial or an ordinal from one that ends a sentence."""

import re
from functools import cache

from mixclimb.translate.languages import base_code, locale_of

# Texts in any language cite in English and Latin, so "en" holds for all.
_BEFORE_NUMBERS = {
    "en": "abt acc aff al alt amdt amt ann app appx approx apt arr art arts assoc ave avg bk bldg ca cap cat ch chap "
    "chaps chs cir circ cit cl co col cols cor corp def dep dept deut dia diam dim dist div doc ed edn eds elev ep eph "
    "eq eqn eqns eqs esp est et etc ex exc excl exh exod exp ext fasc fax fig figs fl fol fols gal gen govt heb ibid "
    "illus inc incl inv isa iss lat lb lbs lem lev lib loc ltd matt max min misc mod no nos num obs op opp orig oz par "
    "para paras pat ph pl pop pos prob proc prop prov ps pt pub publ qty ref refs reg rel rep res resp rev rom rte "
    "sched sec secs sect sep sept seq ser sq stat ste subsec sup supp suppl tab tel temp univ var ver vol vols wt yr "
    "alg algo assump conj corol defn exer propn rem theor",
    "de": "abb abs anh anl anm aufl ausg bzw ebd evtl geb gem gest ggf inkl jh kap lit mind mio mrd nr rd sog usw ziff",
    "fr": "av apr boul éd env ex livr réf suiv tél",
    "es": "aprox apdo dcha ej izq máx mín núm pág págs párr sig",
    "pt": "aprox edição máx mín núm pág págs séc",
    "it": "ecc es pag pagg sez tav",
    "nl": "afb bijl bijv blz hfst ong pag",
    "pl": "godz ok poz rozdz ryc rys tys ust wyd",
    "cs": "cca kap např obr odst písm tis",
    "sv": "bil kap sid uppl",
    "ru": "вып гл гг ил кв млн млрд ок пп прим разд рис руб ст стр табл тел тыс",
    "uk": "вип гл мал млн млрд рис розд ст стор табл тис",
}
_BEFORE_ANYTHING = {
    "en": "adm asst atty brig capt cf cmdr cpl dr drs fr ft gov hon insp lt maj messrs mlle mme mr mrs ms mt pres prof "
    "pvt sen sgt suppl supt viz vs",
    "de": "bspw bzgl bzw dipl evtl ggf hl hr hrsg ing inkl sog vgl zzgl",
    "fr": "mgr mm mmes pr ste",
    "es": "avda dña dra ing lic sr sra sres srta sta sto",
    "pt": "dra eng exma exmo profa sr sra srta",
    "it": "arch avv cfr dott geom ing sig",
    "nl": "bijv dhr ing ir mevr mw vgl",
    "pl": "im inż ks mgr np płk por św tj tzw ul zob",
    "cs": "doc ing mgr mudr např sv tj tzv ul",
    "ru": "акад им напр пер проф св см ср тов ул",
    "uk": "вул див ім напр пор проф св",
}
_ORDINALS_WITH_A_STOP = re.compile("bs|cs|da|de|et|fi|hr|hu|is|lv|nb|nn|no|pl|sk|sl|sr|tr")
_BEFORE_AN_ORDINAL = re.compile(
    r"\b(?:am|ans|beim|das|de[mnrs]|die|im|ins|vom|zu[mr]|(?:ihr|sein|mein|unser|jed|ein)(?:e[mnrs]?)?) $", re.I
)
_LAST_WORD = re.compile(r"(?<!\w)(\w+(?:\.\w+)*)\.\s*$")
_LABEL = re.compile(r"[-+~<>#§$€£¥ ]*\d|(?:[IVX]{2,}|[IVX][.,;:]|[B-HJ-Z]|[A-Z][.-]?\d+[a-z]?)(?![^\W\d])")
# No sentence begins with a number that stands by itself.
_LONE_NUMBER = re.compile(r"\d[\d.:–-]*(?<=\d)[a-z]? ?(?:[,;](?!\d)|\.?\s*$)")
_WITHOUT_VOWELS = re.compile(r"[b-df-hj-np-tv-xzбвгджзклмнпрстфхцчшщ]+")
_WINDOW = 40


def runs_on(text: str, at: int, language: str) -> bool:
    """Says whether the sentence before a place goes on there, although a full stop comes first."""
    before, after, code = text[max(0, at - _WINDOW) : at], text[at : at + _WINDOW].lstrip(), base_code(language)
    if not after or (found := _LAST_WORD.search(before)) is None:
        return False
    word = found[1]
    if word.isdecimal():
        announced = after[0].islower() or bool(_BEFORE_AN_ORDINAL.search(before[: found.start()]))
        return bool(_ORDINALS_WITH_A_STOP.fullmatch(code)) and len(word) <= 3 and announced
    # The splitter has its own test for English initials, by the word that follows.
    if len(word) == 1 and word.isupper() and code != "en":
        return True
    before_numbers, before_anything = _abbreviations(code)
    is_acronym = word.isupper() and len(word) > 1
    if word.lower() in before_anything and not is_acronym and word not in ("ms", "mm", "ft"):
        return True
    is_dotted = "." in word and all(part.isalpha() and len(part) <= 2 for part in word.split("."))
    lacks_vowels = not is_acronym and _WITHOUT_VOWELS.fullmatch(word.lower())
    is_short = word.lower() in before_numbers or is_dotted or lacks_vowels
    return bool((is_short and (after[0].islower() or _LABEL.match(after))) or _LONE_NUMBER.match(after))


@cache
def _abbreviations(code: str) -> tuple[set[str], set[str]]:
    """Returns the abbreviations that a number or a small letter follows, and those that never end a sentence."""
    before_numbers = set(f"{_BEFORE_NUMBERS['en']} {_BEFORE_NUMBERS.get(code, '')}".split())
    before_anything = set(f"{_BEFORE_ANYTHING['en']} {_BEFORE_ANYTHING.get(code, '')}".split())
    months = locale_of(code).months["format"]
    short = (name for number, name in months["abbreviated"].items() if name != months["wide"][number])
    return before_numbers | {name.lower().rstrip(".") for name in short}, before_anything
