"""Fitting long names into a figure."""

from collections import Counter
from collections.abc import Iterable
from os.path import commonprefix


def short_names(names: Iterable[str], width: int = 24) -> dict[str, str]:
    """Shorten long names so that they stay distinct.

    They lose their ends, if that leaves them distinct. Otherwise they lose the start and the end
    that all of them share, and then their middles. Any that are still alike are numbered.
    """
    whole = {name: "".join(c if c.isprintable() else " " for c in name) for name in names}
    cut = {name: _cut(text, width, 0) for name, text in whole.items()}
    if len(set(cut.values())) < len(cut):
        starts = _without_shared_start(list(whole.values()))
        ends = _without_shared_start([text[::-1] for text in starts])
        cut = {name: _cut(text[::-1], width, 0.5) for name, text in zip(whole, ends, strict=True)}
    totals, seen = Counter(cut.values()), Counter[str]()
    for name, short in cut.items():
        if totals[short] > 1:
            seen[short] += 1
            cut[name] = f"{short} ({seen[short]})"
    return cut


def _without_shared_start(texts: list[str]) -> list[str]:
    shared = commonprefix(texts)  # noqa: RUF071 (these are not paths)
    # The cut falls between words, so that no word or number loses its start.
    size = max((k + 1 for k, letter in enumerate(shared) if not letter.isalnum()), default=0)
    return [f"…{text[size:]}" for text in texts] if size > 4 and len(texts) > 1 else texts


def _cut(name: str, width: int, share_of_end: float) -> str:
    width = width if max(name, default="") < "\u2e80" else width * 2 // 3  # CJK letters are wide
    end = int(share_of_end * (width - 1))
    return name if len(name) <= width else f"{name[: width - 1 - end]}…{name[len(name) - end :]}"
