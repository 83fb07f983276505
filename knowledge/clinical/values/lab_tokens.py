"""The tokens of a laboratory report, in English or German. The names of the findings come from the knowledge."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from knowledge.base.catalogue import SAMPLE, Catalogue, Finding


class Kind(StrEnum):
    NAME = auto()
    """The name of a finding, or of one of its parts."""
    NUMBER = auto()
    LIMIT = auto()
    """A number after a relation. It may be a result or the reference."""
    RANGE = auto()
    UNIT = auto()
    STAMP = auto()
    """A date, a time, or both."""
    FLAG = auto()
    """A mark for an abnormal result, such as “H” or “↑”."""
    REFERENCE = auto()
    """A word that announces the reference range."""
    FILLER = auto()
    """A word or code that does not change what is measured."""
    EARLIER = auto()
    """A word such as “previous”, which puts a result in the past."""
    LATER = auto()
    """A word such as “now”."""
    CHANGE = auto()
    """A word that can lead from one result of a test to another."""
    WARNING = auto()
    """The laboratory has no result, or does not trust it."""
    LEGEND = auto()
    """A word with which reports explain their values."""
    SPECIMEN = auto()
    """A word that speaks of another specimen than blood."""
    BLOOD = auto()
    """A word that speaks of blood, such as “serum” or “CBC”."""
    OTHER_TEST = auto()
    """A word that makes a finding's name that of another test, as in “immature neutrophils”."""
    WORD = auto()
    """Any other word. It may be the name of a test that the knowledge does not have."""
    MARK = auto()
    """Punctuation."""


FIGURES = (Kind.NUMBER, Kind.LIMIT, Kind.RANGE)
FOREIGN = (Kind.WORD, Kind.OTHER_TEST, Kind.SPECIMEN)
"""The kinds of word that may name another test."""


@dataclass(frozen=True)
class Name:
    finding: Finding
    part: str | None = None
    """A key of the finding's `report_parts`, such as the bands among the neutrophils. None is the whole finding."""


@dataclass(frozen=True, eq=False)
class Token:
    kind: Kind
    text: str
    start: int = 0
    name: Name | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.text)


Lines = Sequence[list[Token]]


def has(tokens: Sequence[Token], *kinds: Kind) -> bool:
    return any(token.kind in kinds for token in tokens)


def is_among(name: Token, names: Sequence[str]) -> bool:
    """Return whether a token is one of these names, whatever its spaces, stops and hyphens."""
    return "".join(_words_of(name.text)) in ("".join(_words_of(each)) for each in names)


MAX_LINE = 1500
"""Only so many characters of a line are scanned."""
EMPTY_CELL = "¦"
"""This mark is put where two tabs show that the result's cell is empty."""
DIGITS = r"\d+(?:[.,'’]\d+)*"
_LETTER = "a-zß-öø-ÿµμ"
_END = rf"(?![{_LETTER}])"
_DASH = r"[-–—−]"
_MONTH = (
    r"(?:jan(?:uary?)?|feb(?:ruary?)?|mar(?:ch)?|mär(?:z)?|apr(?:il)?|ma[iy]|ju[nl][eiy]?|aug(?:ust)?|sep(?:t|tember)?"
    rf"|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?){_END}"
)
_DATE = (
    r"(?:\d{4}[-/]\d\d[-/]\d\d|\d\d?/\d\d?(?:/\d{4}|/\d\d)?|\d\d?\.\d\d?\.(?:\d{4}|\d\d)|\d\d?-\d\d?-\d{4}|\d\d\.\d\d\."
    rf"|\d\d?[ .-]{{0,2}}{_MONTH}(?:[ ,.-]{{1,2}}\d{{4}}|-\d\d)?|{_MONTH}\.? \d\d?(?:,? \d{{4}})?)(?![,.]?\d)"
)
_TIME = rf"\d\d?:\d\d(?::\d\d)?(?: ?(?:[ap]m|uhr){_END})?"
_VOLUME = rf"(?:(?:100 ?)?[mdµμunpf]?l|mcl|microlit(?:er|re)|mm\^?[3³]|c(?:u\.? ?|\.)?mm|[hl]pf|gf|min|hr?){_END}"
_POWER = r"10(?: ?(?:\*\*|[\^*e~]\+?)? ?\(?(?:[³⁶⁹369]|12|¹²)\)?|[\^*e]\d|[²⁴⁵])"
_PER = rf"(?:/ ?|per |pro ){_VOLUME}"
_CELLS = r"(?: ?(?:cells|zellen))?"
_TIME_SPAN = rf"(?:hours?|hrs?|days?|weeks?|months?|years?|stunden?|std|tage?n?|wochen?|monaten?|jahren?){_END}"

# The first pattern that matches wins.
_PATTERNS = (
    (Kind.STAMP, rf"{_DATE}(?:(?:[ ,t@-]{{1,3}}| at | um ){_TIME}| [0-2]\d[0-5]\d(?= *$))?|{_TIME}"),
    (
        Kind.UNIT,
        rf"(?:[x×*] ?)?{_POWER}{_CELLS} ?{_PER}|(?:[x×*] ?|(?<=\d\s))1000{_CELLS} ?{_PER}|[x×] ?{_POWER}"
        rf"|(?:x ?)?e\d\d?{_PER}"
        rf"|(?:(?:k|thou[a-z]*|tsd\.?|giga|gpt|cells|zellen) |[{_LETTER}]{{1,10}}\.?)?{_PER}|mg ?%|%"
        rf"|(?:[°º˚]|deg(?:rees?)?|grad) ?(?:celsius|fahrenheit|c|f){_END}|[℃℉]",
    ),
    # Codes of Read, LOINC and sites, and pieces of LOINC's names; and phrases whose words would mislead alone.
    (
        Kind.FILLER,
        r"\((?:x[0-9a-z]{4}|\d\d[0-9a-z][a-z.][0-9a-z.])\)|\d{3,5}-\d(?![.,]?\d)|\[(?:#|mass)/volume\]"
        r"|(?<=\d )\[\d{3}\]$|w/(?= )"
        rf"|/ ?100 ?(?:leu[a-z]*|wbcs?)|(?:not estab[a-z]*|high(?:ly)?[ -]sens[a-z]*|view trends|flow cytometry"
        rf"|(?:since|seit|began|started|onset) (?:[a-z]+ )?(?:yesterday|(?:vor)?gestern|\d+ {_TIME_SPAN} ago)"
        rf"|prior to|no pr(?:ior|evious)|{DIGITS}[ -]?{_TIME_SPAN}(?! ago)){_END}",
    ),
    (
        Kind.EARLIER,
        rf"(?:(?:{DIGITS} ?)?(?:{_TIME_SPAN}|[dh]) ago|vor \w+ {_TIME_SPAN}|(?:on|at) admission|bei aufnahme"
        rf"|last (?:results?|values?|night|week|month|year|visit)|old +new|alt +neu|at home|zu ?hause"
        rf"|(?:last|on|am) (?!today)[a-z]+(?:day|tag|woch)|in (?:(?:19|20)\d\d(?![.,]?\d)|{_MONTH})){_END}",
    ),
    (Kind.LEGEND, rf"(?:or (?:more|less|higher|lower|above|below|greater)|cut[ -]?off|spricht für){_END}"),
    (Kind.WARNING, rf"(?:to follow|not (?:done|performed)|nicht (?:bestimm|mess|durchgef)[a-zü]+){_END}"),
    # These stand in the place of a missing result.
    (Kind.WARNING, r"(?<=[a-z:)] )(?:-{2,}|\*{3,}|x{3,}|n/a|n\.[abd]\.)(?= |$)"),
    (Kind.BLOOD, rf"(?:blood (?:count|picture)|klinische chemie|sedimentation){_END}"),
    (Kind.SPECIMEN, rf"(?:u-?sti[a-z]+|u(?=-[a-z])|spe[cz][a-z]*\.? (?:gravity|gewicht)){_END}"),
    (
        Kind.CHANGE,
        r"-+>|=>|→|(?:(?:in|de)creased|rose|risen|rising|fell|fallen|falling|dropped|up|down|(?:an|ge)?stieg(?:en)?) "
        rf"(?:to|auf){_END}",
    ),
    (Kind.RANGE, rf"{DIGITS}(?:(?: ?%)? *(?:{_DASH}{{1,2}}(?!>)|\.{{2,3}}|…|to|bis) *{DIGITS})+"),
    (
        Kind.LIMIT,
        r"(?:[<>] ?(?:or ?|/)?=|[<>≤≥]|less than|greater than|more than|below|above|under|over|up ?to|unter|über"
        rf"|kleiner|größer|bis) *{DIGITS}",
    ),
    # A spreadsheet may show 14.2 as 1.42E+01. With a slash behind it, the exponent would be a unit.
    (Kind.NUMBER, r"[1-9](?:[.,]\d+)?e[-+]\d\d?(?! ?[/\d])"),
    (Kind.NUMBER, rf"[1-9]\d? \d{{3}}(?={_CELLS} ?/)|(?<![\w.,%)])\.\d+|{DIGITS}"),
    # The digits in B12, HbA1c and IL-6 belong to the name.
    (Kind.WORD, rf"[{_LETTER}]+(?:-?[1-9]\d?(?![.,]?\d)[{_LETTER}]*)?|[^\W\d_¹²³⁰⁴-⁹]+"),
    (Kind.FLAG, r"[↑↓▲▼+!*]+"),
    (Kind.MARK, rf"{_DASH}|[,;:()\[\]#/?~{EMPTY_CELL}]|\.(?=\s)"),
)
_WORDS = {
    Kind.FLAG: r"hh?|ll?|high|low|hi|lo|hoch|niedrig|erhöhte?[nms]?|erniedrigte?[nms]?|elevated|raised|abnormal|abn"
    r"|critical|crit",
    Kind.REFERENCE: r"ref|rng|referen[cz][a-z]*|range|interval|norm|normal|norm(?:al)?(?:bereich|werte?)|richtwert",
    Kind.EARLIER: r"previous(?:ly)?|prev|prior|yesterday|ago|baseline|initial(?:ly)?|earlier|historical|cumulative"
    r"|kumulativ[a-z]*|vor(?:wert|befund|tag|ergebnis)[a-z]*|(?:vor)?gestern|letzte[rns]?|zuletzt|zuvor"
    r"|gp|hausarzt|hausärztlich[a-z]*|auswärt[a-z]+",
    Kind.LATER: r"now|here|today|current(?:ly)?|latest|repeat(?:ed)?|recheck(?:ed)?|aktuell[a-z]*|heute|hier|jetzt|nun"
    r"|kontrolle",
    Kind.CHANGE: r"to|from|then|later|vs|versus|auf|dann|später",
    Kind.WARNING: r"pending|awaited|folgt|ausstehend|clot(?:s|ted)?|geronnen|cancell?ed|storniert|insufficient|qns|tnp"
    r"|invalid|ungültig|error|unreliable|contaminated|disregard|wrong|falsch|not|nicht",
    Kind.LEGEND: r"risk|[a-z]*risiko|average|optimal|suggest[a-z]*|indicat(?:es?|ive)|threshold|grenzwert|target|goal"
    r"|if|when|unless|wenn|falls|should|sprechen|values|levels|werte",
    Kind.SPECIMEN: r"[a-z]*urin(?:e|status|sediment|sti[a-z]+|befund|analy[a-z]+|alysis|diagnostik|probe|unter[a-z]+"
    r"|test[a-z]*)?|urinary|(?:spontan|mittelstrahl)?harn(?:status|sediment|befund|analyse|streifen[a-z]*)?|ua|ur|msu"
    r"|sediment|dip(?:stick)?|teststreifen|liquor[a-z]*|csf|fluid|[a-z]*punktat|a[sz]+c?it(?:es|ic)|pleura[a-z]*"
    r"|synovia[a-z]*|dialysate?|stool|stuhl|fa?ec(?:al|es)|sputum|semen|swab|abstrich|nitrite?s?|urobilinogen"
    r"|bakterien|bacteria|[a-z]*epithel[a-z]*|zylinder|casts|[a-z]*aspirate?|bal|lavage|marrow|knochenmark|joint|drain(?:age)?"
    r"|peritoneal[a-z]*|peri[ck]ard[a-z]*|effusion|[a-z]*erguss|[a-z]*sekret|ejakulat",
    Kind.BLOOD: r"[a-z]*blutbild|h(?:ä|ae|e)matolog[a-z]*|ha?emogram|[cf]bc|(?:bio)?chemistry|serum|plasma|edta|bloods"
    r"|labs|labor(?:chemisch|werte)?",
    Kind.OTHER_TEST: r"immature|imm|unreife?|hypersegment[a-z]*|übersegment[a-z]*|toxi[cs][a-z]*|esterase|ratio"
    r"|quotient|antibod[a-z]*|antikörper|phosphatase|elastase|nlr|morpholog[a-z]*",
    Kind.FILLER: r"abs|absolute?|rel|relative?|pct|auto[a-z]*|masch[a-z]*|manu[ae]ll?|man|mikr[a-z]*|count|cnt|total"
    r"|ges"
    r"|gesamt|(?:an)?zahl|quant[a-z]*|level|conc[a-z]*|hs|ultra[a-z]*|(?:hoch)?sensitiv[a-z]*|cardiac|inflammation"
    r"|granulo[a-z]*|gran|granul|cells?|forms?|diff[a-z]*|dlc|blood|bld|blut|vollblut|whole|venous|ser|poc|poct|corrected"
    r"|[a-z]*metr(?:y|ie|ic|isch)|impedan[cz]e?|electrical|calculated|berechnet|latex|method[e]?|flag|final|status"
    r"|results?|ergebnis|value|wert|units?|einheit|your|standard|limit|above|below|test|eb|[abfinps]"
    r"|the|an|of|is|was|were|are|at|with|and|or|but|by|in|for|his|her|has|had|shows?|showed|showing|reveal[a-z]*"
    r"|notable|significant|vitals|leu[ck]o[cz]ytos(?:is|e)|der|die|das|des|ein[a-z]{0,2}|von|mit|und|sowie|bei|im"
    r"|ist|war|lag|lagen|liegt|betrug|beträgt|sich|zeigte?n?|oral(?:ly)?|re[ck]tal(?:ly)?|tympanic|ear|ohr|axill[aä]ry?"
    r"|anteil",
}
_WORD_KINDS = re.compile("|".join(f"(?P<{kind}>{words})" for kind, words in _WORDS.items()))
_GAP = r"[\s.-]*"
_PERSON = (
    r"(?:(?:dr|prof|med|mrs?|herrn?|frau)(?:\. ?| )|(?:patient(?:in)?|arzt|ärztin|einsender|physician) ?: ?)"
    r"(?:(?:dr|med)\.? )*(?:[a-z]\. )?"
)
"""What announces a surname. “Dr. Neu” is no count of neutrophils."""


class Scanner:
    """Splits lines into tokens. It knows the names of one catalogue's findings."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._names: dict[tuple[str, ...], Name] = {}
        for finding in catalogue.findings:
            if finding.scale and finding.report_names:
                labels = finding.labels.values() if finding.holds == SAMPLE else ()
                names_by_part = [(None, (*labels, *finding.report_names)), *finding.report_parts.items()]
                for part, names in names_by_part:
                    self._names |= {words: Name(finding, part) for name in names if (words := _words_of(name))}
        longest_first = sorted(self._names, key=lambda words: -len("".join(words)))
        self._by_letters = {"".join(words): name for words, name in self._names.items()}
        any_name = "|".join(_GAP.join(map(re.escape, words)) for words in longest_first) or "(?!)"
        # T3 and T12 are not a temperature, and in “25 Leu/µl” the name is part of a unit.
        no_code = r"(?![a-z]\d\d?(?![.,]?\d))"
        no_unit = rf"(?:(?<!\d)(?<!\d )|(?![a-z]+ ?{_PER}))"
        surnames = [name for finding in catalogue.findings for name in finding.ambiguous_names]
        any_surname = "|".join(re.escape(name.lower()) for name in surnames) or "(?!)"
        patterns = [
            (Kind.WORD, rf"{_PERSON}(?:{any_surname}){_END}"),
            (Kind.NAME, rf"{no_code}{no_unit}(?:{any_name}){_END}"),
            *_PATTERNS,
        ]
        self._kinds = [kind for kind, _pattern in patterns]
        self._token = re.compile("|".join(f"({pattern})" for _kind, pattern in patterns).replace(r"\d", "[0-9]"))

    def scan(self, line: str) -> list[Token]:
        tokens = []
        for match in self._token.finditer(_plain(line[:MAX_LINE])):
            kind, text = self._kinds[(match.lastindex or 1) - 1], match[0]
            if kind is Kind.WORD and (known := _WORD_KINDS.fullmatch(text)):
                kind = Kind(str(known.lastgroup))
            name = self._by_letters["".join(_words_of(text))] if kind is Kind.NAME else None
            tokens.append(Token(kind, text, match.start(), name))
        return tokens


def _plain(line: str) -> str:
    """Return the line in lower case, with each gap as one space."""
    marked = re.sub(r"\t\t(?=[<≤])|(/[a-zµ]{1,4}|%)\t\t(?=\d)", rf"\1 {EMPTY_CELL} ", line.lower())
    # A thin space groups thousands, and must not split the number.
    grouped = re.sub(r"(?<=[0-9])[\u2009\u202f](?=[0-9]{3}\b)", "'", marked)
    return re.sub(r"\s+", " ", grouped).strip()


def numbers_in(token: Token) -> list[str]:
    return re.findall(DIGITS, token.text)


def _words_of(name: str) -> tuple[str, ...]:
    return tuple(filter(None, re.split(r"[\s.-]+", name.lower())))
