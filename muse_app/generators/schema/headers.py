"""What a column's name says about it."""

import re
import unicodedata

NUMBERING = frozenset({"number", "no", "nr", "num", "nummer", "numero", "id", "#"})
PEOPLE = frozenset(
    """
    customer client patient employee user person member student contact owner manager holder cardholder buyer seller
    agent rep salesperson doctor physician nurse teacher author applicant guest passenger driver recipient sender
    tenant donor staff supervisor spouse father mother parent kunde kunden mitarbeiter ansprechpartner cliente
    """.split()  # noqa: SIM905
)


def words_of(header: str) -> list[str]:
    """Lower-case words without accents: "customerID_2" gives customer, id."""
    plain = "".join(sign for sign in unicodedata.normalize("NFKD", header) if not unicodedata.combining(sign))
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\s*\([^)]*\)\s*$", "", plain))
    return re.findall(r"[^\W\d_]+|#", parted.casefold())


def subject_of(header: str) -> str:
    """The word that says what the column holds: "phone" for "Home phone no.", but "balance" for "Account balance"."""
    words = [word for word in words_of(header) if word not in NUMBERING | {"line", "de", "of"}]
    return re.sub(r"(?<=\w{3})(nummer|number|nr)$", "", words[-1]) if words else ""


def names_an_id(header: str) -> bool:
    words = words_of(header)
    if not words:
        return False
    ending = words[-1] in NUMBERING | {"uuid", "guid", "key", "ref", "reference", "identifier", "mrn"}
    joined = words[-1].endswith(("nummer", "nr")) or words[-1].removesuffix("id") in {*PEOPLE, "order"} - {words[-1]}
    return ending or joined or words[0] == "id"


def names_a_time(header: str) -> bool:
    return not {"time", "timestamp", "epoch", "ts", "date", "year", "created", "updated"}.isdisjoint(words_of(header))


def names_a_person(header: str) -> bool:
    return any(word in PEOPLE or re.sub("(id|nummer|nr|name)$", "", word) in PEOPLE for word in words_of(header))
