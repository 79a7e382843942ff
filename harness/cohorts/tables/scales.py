"""The order of a column's levels, where their words or numbers show one."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise

from harness.cohorts.tables import vocabulary
from harness.cohorts.tables.cells import plain_words

MAX_STEPS = 15
Ranks = Sequence[float | tuple[float, ...] | None] | None

RANKS = [
    {word: rank for rank, step in enumerate(scale) for word in step.split("|")}
    for scale in vocabulary.SCALES
]
DEGREES = {word: at + 1 for at, step in enumerate(vocabulary.DEGREES) for word in step.split("|")}
DEGREE = re.compile(rf"\b({'|'.join(sorted(filter(None, DEGREES), key=len, reverse=True))})\b")
POLES = {
    **dict.fromkeys(vocabulary.LOW_POLES.split("|"), -1),
    **dict.fromkeys(vocabulary.HIGH_POLES.split("|"), 1),
}
NEGATIONS, FILLERS = (set(words.split("|")) for words in (vocabulary.NEGATIONS, vocabulary.FILLERS))
NUMBER = r"\d+(?:[.,]\d+)?"
BAND = re.compile(
    rf"(?P<under><=?|≤|under|below|less than|up to)?(?P<over>>=?|≥|over|above|more than)?[ \[(]*"
    rf"(?P<low>{NUMBER})(?:[ %]*(?:-|–|to|, ) *<?(?P<high>{NUMBER})[\])]?)?(?P<plus> ?\+)?"
    r"(?P<unit>\D*?)(?P<more> (?:or|and) (?:more|over|older|above))?(?P<less> or (?:less|fewer))?"
)
STAGED = r"stage|stadium|stade|estadio|grade|grad|grado|class|nyha|asa|ecog|figo|child|gold|ckd"
STAGE = re.compile(
    rf"(?P<prefix>(?:(?:{STAGED}|pugh) ?)*(?:y?[pc]?[tnm]|g|f)??) ?"
    r"(?:(?P<number>\d|is|iv|vi?|i{1,3}) ?(?P<part>[a-d]\d?)?|(?P<letter>[a-e]))"
)
NOMINAL = re.compile(r"type|group|\barm\b|block|treatment|site")
ROMAN = {"is": 0.5, "i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5, "vi": 6}
DAYS = {"day": 1, "dai": 1, "week": 7, "month": 30, "year": 365}
TIMES = {"twice": 2, "few": 3, "several": 4, "less": 0.5, "more": 1.5, "almost": 0.8}
RATE = re.compile(r"\b(?:(?:a|per|every|each) (day|week|month|year)|(dai|week|month|year)ly)\b")
SCORE = re.compile(r" ?[(\[]\d+[)\]]$")
NUMBERED = re.compile(r"\(?(\d{1,2})(?:\s*[-–=:.)]\s*|\s+|$)(\D.*)?")


@lru_cache(1024)
def order_of(levels: tuple[str, ...], name: str = "") -> tuple[str, ...] | None:
    """The levels from lowest to highest, or None unless each has a place of its own on one scale.

    ``name`` is the column's, in words.
    """
    if not 3 <= len(levels) <= MAX_STEPS:
        return None
    words = [plain_words(SCORE.sub("", level)) for level in levels]
    # "Never true", "often true": a word that all levels share says nothing of their order.
    shared = set.intersection(*(set(word.split()) for word in words))
    own = [" ".join(part for part in word.split() if part not in shared) for word in words]
    readers: list[Callable[[], Ranks]] = [
        *(lambda r=ranks, w=said: list(map(r.get, w)) for ranks in RANKS for said in (words, own)),
        lambda: _degrees(words),
        lambda: [_rate(word) for word in words],
        lambda: _stages(words, name),
        lambda: _bands(levels),
        lambda: _numbered(levels),
    ]
    for reader in readers:
        if (ranks := reader()) and None not in ranks and len(set(ranks)) == len(levels):
            return tuple(level for _, level in sorted(zip(ranks, levels, strict=True)))
    return None


def odd_one_out(levels: tuple[str, ...], name: str) -> tuple[str, tuple[str, ...]] | None:
    """A level without which the others form a scale, and that scale."""
    for level in levels if len(levels) <= MAX_STEPS else ():
        if order := order_of(tuple(other for other in levels if other != level), name):
            return level, order
    return None


def _degrees(levels: list[str]) -> Ranks:
    """Such as "not at all likely", "mild pain" and "strongly agree": degrees of one thing."""
    parts = [_degree_parts(level) for level in levels]
    topics = [topic for _, _, _, topic in parts if topic]
    topic = min(topics, key=len, default="")
    opposites = {prefix + topic for prefix in vocabulary.NEGATING_PREFIXES}
    # A word that no other level grades, as "other", has no place on the scale.
    if set(topics) - {topic, *opposites} or len(topics) == 1:
        return None
    ranks = []
    bipolar = any(pole or own in opposites for _, pole, _, own in parts)
    for level, (degree, pole, negated, own) in zip(levels, parts, strict=True):
        if not bipolar and re.match(rf"({vocabulary.AVERAGE})\b", level):
            degree = DEGREES["moderate"]
        sign = (pole or 1) * (-1 if own in opposites else 1)
        # "No risk" lies below "very low risk".
        ranks.append(sign * degree if not negated else -sign * degree - (0 if pole else 10))
    return ranks


def _degree_parts(level: str) -> tuple[int, int, bool, str]:
    """The degree (0 for the middle), the pole, whether it is negated, and the words left over."""
    if re.fullmatch(vocabulary.MIDDLES, level):
        return 0, 0, False, ""
    if re.search(rf"\b({vocabulary.UNABLE})\b", level):  # Beyond any degree of difficulty.
        return len(vocabulary.DEGREES) + 1, 0, False, ""
    found = DEGREE.search(level)
    words = DEGREE.sub("", level, count=1).split()
    negated = not NEGATIONS.isdisjoint(words)
    pole = min((POLES[word] for word in words if word in POLES), default=0)
    degree = DEGREES[found[0] if found else ""]
    if negated and degree == DEGREES["very"]:  # "Not very" is a mild no.
        degree = DEGREES["slightly"]
    rest = [word for word in words if word not in NEGATIONS | FILLERS and word not in POLES]
    if rest and not found and not pole and re.fullmatch(vocabulary.MIDDLES, rest[0]):
        return 0, 0, False, " ".join(rest[1:])
    return degree, pole, negated, " ".join(rest)


def _rate(level: str) -> float | None:
    """Times a day, for "weekly" or "2-3 times a month"."""
    if level in ("never", "none", "not at all"):
        return 0
    if level == "once or twice":
        return 1e-6
    if not (period := RATE.search(level)):
        return None
    rate = 1 / DAYS[period[1] or period[2]]
    if count := re.search(r"\d+", level):
        rate *= int(count[0])
    for word in level.partition(" or ")[0].split():
        rate *= TIMES.get(word, 1)
    return rate


def _stages(levels: list[str], name: str) -> Ranks:
    """Stage IIB, pT3, grade 2, or Roman numerals by themselves."""
    found = [match for level in levels if (match := STAGE.fullmatch(level))]
    if len(found) < len(levels) or len({match["prefix"].strip() for match in found}) > 1:
        return None
    prefix = found[0]["prefix"]
    named = re.search(rf"\b({STAGED})", f"{prefix} {name}") is not None
    if all(match["letter"] for match in found):
        return [ord(match["letter"]) for match in found] if named else None
    if any(match["letter"] for match in found) or all(map(str.isdecimal, levels)):
        return None
    roman = not prefix and all(m["number"] in (*ROMAN, "0") for m in found)
    if not named and (NOMINAL.search(name) or not (roman or prefix.endswith(("t", "n")))):
        return None
    return [
        (ROMAN.get(match["number"]) or int(match["number"]), *map(ord, match["part"] or ""))
        for match in found
    ]


def _bands(levels: tuple[str, ...]) -> Ranks:
    """Ranges that do not overlap, such as <40, 40-60 and 60+."""
    found = [match for level in levels if (match := BAND.fullmatch(level.lower()))]
    units = {match["unit"].strip().removesuffix("s") for match in found} - {""}
    if len(found) < len(levels) or len(units) > 1:
        return None
    if not any(match["high"] or match["plus"] or match["more"] for match in found):
        return None
    spans = []
    for match in found:
        low, high = (
            float(n.replace(",", ".")) for n in (match["low"], match["high"] or match["low"])
        )
        if not match["high"] and (match["under"] or match["less"]):
            low = -float("inf")
        elif not match["high"] and (match["over"] or match["plus"] or match["more"]):
            high = float("inf")
        spans.append((low, high))
    ends = [end for span in sorted(spans) for end in span]
    return spans if all(a <= b for a, b in pairwise(ends)) else None


def _numbered(levels: tuple[str, ...]) -> Ranks:
    """Numbers with a word at each end, or with the words of a scale: "1 = never"."""
    found = [match for level in levels if (match := NUMBERED.fullmatch(level))]
    if len(found) < len(levels):
        return None
    words = [match[2] for match in sorted(found, key=lambda match: int(match[1]))]
    anchored = words[0] and words[-1] and words[0] != words[-1] and not all(words)
    if anchored or (all(words) and order_of(tuple(words))):
        return [int(match[1]) for match in found]
    return None
