"""The account of a check of many files."""

from collections import Counter
from collections.abc import Iterable, Sequence

from muse_app.workflows.checking.phrases import odds_words
from muse_app.workflows.checking.result import OUTCOME_WORDS, CheckResult


def findings_first(results: Iterable[CheckResult]) -> list[CheckResult]:
    return sorted(results, key=lambda result: result.rank)


def tally_words(results: Iterable[CheckResult]) -> list[str]:
    counts = Counter(result.outcome for result in results)
    return [f"{words}: {counts[outcome]:,}" for outcome, words in OUTCOME_WORDS.items() if counts[outcome]]


def false_alarm_words(results: Sequence[CheckResult]) -> str:
    """Every file that was tested had its own chance of a false alarm."""
    rates = [result.false_alarm for result in results if result.tests]
    if not rates:
        return ""
    tested = f"{len(rates):,} files were" if len(rates) > 1 else "1 file was"
    if sum(rates) > 0.5:
        return f"{tested} tested. At this false-alarm rate, chance alone may well accuse some of so many."
    return f"{tested} tested. A set of as many innocent files gets a false finding at most {odds_words(sum(rates))}."
