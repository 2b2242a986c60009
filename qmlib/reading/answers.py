"""The ordered answers of a survey, such as Disagree, Neutral and Strongly agree.

Their scores are the user's choice, and no list of words is complete. So they are only proposed.
"""

import re
from collections.abc import Iterable

from qmlib.reading.headings import key

_LIKED = "agree|satisfied|likely|important|happy|approve|favou?rable|confident|useful"
_SIDES = {
    "never|terrible": -4,
    f"(?:dis|un|not )(?:{_LIKED})|oppose|poor|bad|worse|rarely|seldom": -1,
    "neither.*|neutral|undecided|fair|(?:about )?the same|sometimes|occasionally": 0,
    f"{_LIKED}|support|good|better|often|frequently|much|": 1,
    "always|excellent": 4,
}
_STRENGTHS = {
    "not at all": -3,
    "not very|not too": -1,
    "slightly|a little": 0.3,
    "somewhat|tend to|fairly|moderately": 0.5,
    "mostly|quite": 0.7,
    "": 1,
    "strongly|very|much|a lot": 2,
    "extremely|completely|totally": 3,
}
_ADVERB, _SIDE = "|".join(_STRENGTHS), "|".join(_SIDES)
_ANSWER = re.compile(rf"[\d% ]*({_ADVERB}) ?({_SIDE}) ?({_ADVERB})(?: %)?")


def likely_scores(texts: Iterable[str]) -> dict[str, str]:
    """Score the answers among these texts from 1, unless they have numbers, as "4 - Good" has."""
    texts = list(texts)
    ranks = {text: rank for text in texts if (rank := _rank(key(text))) is not None}
    codes = {text: code[0] for text in texts if (code := re.match(r"\d+", text))}
    if len(ranks.keys() & codes.keys()) > 1:
        last = max(int(codes.get(text, 0)) for text in ranks)  # beyond it lies "9 - No answer"
        return {text: code for text, code in codes.items() if int(code) <= last}
    order = sorted(set(ranks.values()))
    scores = {
        text: str(order.index(ranks[text]) + 1) for text in sorted(ranks, key=ranks.__getitem__)
    }
    return scores if len(order) > 2 else {}


def _rank(text: str) -> float | None:
    found = _ANSWER.fullmatch(text)
    if not found or not any(found.groups()):
        return None
    side = next(rank for words, rank in _SIDES.items() if re.fullmatch(words, found[2]))
    adverb = found[1] or found[3]
    return side * next(rank for words, rank in _STRENGTHS.items() if re.fullmatch(words, adverb))
