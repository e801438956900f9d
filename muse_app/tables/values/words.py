"""The words and signs that tables use for yes and no, money and missing values."""

#: Pairs of (no, yes), case-folded.
BOOLEANS = [
    tuple(pair.split("/"))
    for pair in """
    false/true no/yes n/y f/t off/on falsch/wahr nein/ja n/j faux/vrai non/oui n/o falso/verdadero no/sí no/si no/sì
    n/s falso/vero falso/verdadeiro não/sim nao/sim onwaar/waar nee/ja falskt/sant falsk/sand usann/sann nej/ja nei/ja
    epätosi/tosi ei/kyllä fałsz/prawda nie/tak nepravda/pravda ne/ano nie/áno hamis/igaz nem/igen nu/da ne/da
    yanliş/doğru hayır/evet ложь/истина нет/да ні/так όχι/ναι
    """.split()  # noqa: SIM905
]

#: Case-folded. These are blanks among numbers, dates and booleans, and ordinary values among text.
MISSING = frozenset(
    """
    na n/a n.a. n.a #n/a #na nan nat <na> null (null) none nil missing ? - -- --- – — . \\n k.a. n.v. #nv n/d
    #div/0! #value! #ref! #num! #name? #null! #wert! #bezug! #zahl! inf -inf
    """.split()  # noqa: SIM905
) | {""}

CURRENCY = (
    r"(?:US|[ACR]|CA|AU|NZ|HK)?\$|[€£¥₹₽₩₺₴₪฿]|zł|Kč|Ft|kr\.?|S?Fr\.|lei"
    r"|EUR|USD|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|INR|BRL|MXN|ZAR"
)


#: Hours east of UTC, for the abbreviations that have one usual meaning.
ZONES = {
    "Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "BST": 1, "EET": 2, "EEST": 3,
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
