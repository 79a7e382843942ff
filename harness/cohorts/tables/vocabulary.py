"""The words of answer scales, in lower case and without accents. A bar parts synonyms."""

# Each list rises.
SCALES = (
    (
        "never|not at all|none of the time|at no time|none|nie|niemals|jamais|nunca|mai|nooit",
        "almost never|hardly ever|very rarely|very seldom|fast nie|sehr selten|presque jamais"
        "|casi nunca|quasi mai|quase nunca|bijna nooit",
        "rarely|seldom|infrequently|a little of the time|selten|rarement|raramente|rara vez"
        "|pocas veces|zelden|once or twice",
        "occasionally|once in a while|now and then|gelegentlich|de temps en temps|ocasionalmente"
        "|de vez en cuando|af en toe",
        "sometimes|some of the time|several days|some days|manchmal|parfois|quelquefois|a veces"
        "|algunas veces|a volte|qualche volta|as vezes|soms",
        "less than half the time|less than half of the time",
        "about half the time|about half of the time|half the time|half of the time",
        "fairly often|quite often|regularly|more than half the days|more than half the time"
        "|more than half of the time|a good bit of the time|ziemlich oft|assez souvent",
        "often|oft|souvent|a menudo|spesso|vaak",
        "frequently|haufig|frecuentemente|con frecuencia|frequentemente|muchas veces",
        "very often|very frequently|sehr oft|sehr haufig|tres souvent|muy a menudo|heel vaak",
        "usually|mostly|most of the time|most days|meistens|la plupart du temps|meestal",
        "almost always|nearly always|nearly every day|almost every day|fast immer"
        "|presque toujours|casi siempre|quasi sempre|quase sempre|bijna altijd",
        "always|all of the time|all the time|constantly|every day|immer|toujours|siempre|sempre"
        "|altijd",
    ),
    (
        "negative|neg|none|nil|absent|0",
        "trace|tr",
        "+|1+|small",
        "++|2+|moderate",
        "+++|3+|large",
        "++++|4+",
    ),
    ("normal|negative", "borderline|equivocal", "abnormal|positive"),
    (
        "terrible|awful",
        "very poor|very bad",
        "poor|bad",
        "ok|okay|fair|acceptable",
        "good",
        "very good",
        "great",
        "excellent",
    ),
    ("very small", "small", "medium", "large", "very large"),
    ("underweight", "normal|normal weight|healthy weight", "overweight", "obese|obesity"),
    ("in situ", "local|localized|localised", "regional|locally advanced", "distant|metastatic"),
    ("early", "intermediate|middle|mid", "advanced|late", "end stage|terminal"),
    (
        "well differentiated",
        "moderately differentiated",
        "poorly differentiated",
        "undifferentiated",
    ),
)

# Other scales are made of a degree, a word with two poles, and a middle. The degrees rise, and
# the empty one is the word by itself.
DEGREES = (
    "very little|very mild|very slight|very slightly|minimal|minimally|trivial|hardly|kaum|minime",
    "slight|slightly|a little|a little bit|a bit|little|mild|mildly|minor|light|leicht|wenig"
    "|ein wenig|gering|un peu|peu|leger|legere|un poco|poco|leve|lieve|ligeramente|licht"
    "|een beetje",
    "somewhat|some|tend to|partly|partially|probably|eher|etwas|teilweise|plutot|algo"
    "|parcialmente|enigszins",
    "moderate|moderately|fairly|a moderate amount|massig|mittelmassig|mittelschwer|mittelgradig"
    "|modere|moderee|moyennement|moderado|moderada|moderato|moderata|matig",
    "quite|quite a bit|quite a lot|rather|mostly|largely|considerably|moderately severe|marked"
    "|markedly|ziemlich|uberwiegend|assez|bastante|abbastanza",
    "",
    "very|much|a lot|a lot of|severe|severely|major|heavy|highly|sehr|schwer|tres|beaucoup|muy"
    "|mucho|grave|severo|severa|molto|muito|zeer|heel|ernstig",
    "strongly|very much|very severe|a great deal|stark|sehr schwer|fortement|tres severe"
    "|muy grave|fortemente|sterk",
    "extreme|extremely|completely|totally|entirely|fully|definitely|absolutely|at all|excellent"
    "|certainly|outstanding"
    "|very strongly|profound|critical|life threatening|unbearable|worst possible|voll|vollig"
    "|voll und ganz|vollkommen|uberhaupt|gar|sehr stark|ausserst|ausgezeichnet|tout a fait"
    "|du tout|extremement|totalement|excellente|totalmente|completamente|excelente|helemaal"
    "|volledig",
)
LOW_POLES = (
    "disagree|oppose|worse|worsened|poor|bad|low|lower|difficult|hard|false|negative|decreased"
    "|schlecht|schlechter|niedrig|lehne|desaccord|mauvais|mauvaise|faible|desacuerdo|malo|mala"
    "|bajo|baja|peor|disaccordo|discordo|oneens|slecht|laag"
)
HIGH_POLES = (
    "agree|support|better|improved|good|high|higher|easy|true|positive|increased|gut|besser|hoch"
    "|zu|accord|bon|bonne|eleve|acuerdo|bueno|buena|alto|alta|mejor|accordo|concordo|eens|goed|hoog"
)
AVERAGE = "average|typical|medium|middle|intermediate|mittel|moyen|moyenne|medio|media"
MIDDLES = (
    "(neither|weder|ni|ne|nem|noch) .*|.* (nor|noch) .*|neither|neutral.*|undecided|uncertain"
    "|unsure|not sure|no opinion|(about |stayed )?(the )?same|no change|unchanged|stable|fair"
    f"|normal|regular|teils teils|unentschieden|neutre|neutro|indiferente|indeciso"
    f"|neutraal|{AVERAGE}"
)
NEGATIONS = (
    "not|no|non|none|nil|absent|without|asymptomatic|nicht|kein|keine|pas|aucun|aucune|nada"
    "|ninguno|ninguna|sin|nessuno|assente|nao|niet|geen"
)
UNABLE = "unable|cannot|can t|impossible"
NEGATING_PREFIXES = ("dis", "un", "in", "im", "on")
FILLERS = "i|am|do|have|is|yes|ich|stimme|trifft|ab|d|de|en|in|mee"

# No answer, wherever it stands.
NO_ANSWER = (
    "refused?|refusal|refused to answer|declined? to (answer|say|state)|unknown|unk|no answer"
    "|no response|no data|unanswered|skipped|missing data|(i )?(do not|don t|dont) know.*|dk"
    "|(i )?(would )?(prefer|rather) not( to)? (say|answer|disclose)|can ?not be assessed"
    "|can ?(no)?t (say|remember)|inapplicable|unavailable|does not apply"
    "|not (available|applicable|answered|asked|known|recorded|reported|stated|specified"
    "|assessed|evaluated|collected|ascertained)"
    "|keine angaben?|weiss nicht|unbekannt|verweigert|nicht erhoben|refus|ne sai[st] pas"
    "|je ne sais pas|nsp|inconnue?|non renseignee?|sans reponse|no sabe.*|no contesta|ns nc"
    "|desconocid[oa]|sin datos?|non so|sconosciuto|nao sei|nao sabe|weet (ik )?niet|onbekend"
)
# Among words these can be answers.
NO_RESULT = "declined|pending|missing|not (done|tested|measured|performed)"
