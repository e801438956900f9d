"""Keeping text such as =1+1 from running as a formula when a spreadsheet opens a CSV file."""

import pyarrow as pa
import pyarrow.compute as pc

#: Text that has apostrophes before the sign gets one more, so that taking one off always gives the text back.
_RISKY = r"'*(?:\s*[=+\-@][\s\S]|[\t\r])"
#: Negative numbers and telephone numbers can run nothing, and other software would keep the apostrophe.
_HARMLESS = r"^\s*-[\d.,]+(?:[eE][-+]?\d+)?%?$|^\+\d[\d ()./-]{6,}$"


def guard(texts: pa.Array) -> pa.Array:
    """Put an apostrophe before each text that a spreadsheet would calculate."""
    risky = pc.match_substring_regex(texts, f"^{_RISKY}")
    if not pc.any(risky).as_py():
        return texts
    risky = pc.and_not(risky, pc.match_substring_regex(texts, _HARMLESS))
    return pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)


def unguard(texts: pa.Array) -> pa.Array:
    """Undo `guard`, and the ="00123" with which other programs protect leading zeros."""
    if pc.starts_with(texts, '="').true_count:
        texts = pc.replace_substring_regex(texts, r'^="([^"]*)"$', r"\1")
    if pc.starts_with(texts, "'").true_count:
        texts = pc.replace_substring_regex(texts, f"^'({_RISKY})", r"\1")
    return texts
