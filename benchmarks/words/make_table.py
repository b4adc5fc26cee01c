"""Makes templates/common-words.txt: how common each term is in what developers read and write.

Usage, on Debian 12, in an empty folder:

    apt-get download python3.11-doc git-doc nodejs-doc postgresql-doc-15 manpages-zh debian-reference-zh-cn scowl
    for file in *.deb; do dpkg-deb -x "$file" "${file%%_*}"; done
    python benchmarks/words/make_table.py .

Only counts are taken from those packages. Make the table again when the way that text becomes terms changes.
"""

import gzip
import html
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from math import log2
from pathlib import Path

from mdbrain.text.terms import terms, word_terms

HERE = Path(__file__).parent
# Each body of text, and its weight in the mix.
MANUALS = {
    ("python3.11-doc/usr/share/doc/python3.11/html/_sources/**/*.txt",): 0.25,
    ("git-doc/usr/share/doc/git-doc/*.txt",): 0.25,
    ("nodejs-doc/**/*.md*",): 0.25,
    ("postgresql-doc-15/**/*.html",): 0.25,
    ("manpages-zh/usr/share/man/zh_CN/*/*.gz", "debian-reference-zh-cn/**/*.html"): 2,
}
# The share given to each of SCOWL's commonest English words, which manuals lack.
COMMON_ENGLISH = 3.6e-5
# Rarer terms are not listed: beside the share that every term gets, theirs would change nothing.
LEAST_SHARE = 3e-5
STRETCH_CHARS = 600
MOST_CHARS_A_FILE = 120_000


def shares_in(files: Iterable[Path]) -> dict[str, float]:
    """Count a term once in each stretch of text, so that one page on a subject does not make it common."""
    counts: Counter[str] = Counter()
    for file in sorted({file.resolve() for file in files if file.is_file()}):
        data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        text = data.decode("utf-8", "ignore")[:MOST_CHARS_A_FILE]
        if file.suffix == ".html":
            text = html.unescape(re.sub(r"<[^>]*>", " ", text))
        for start in range(0, len(text), STRETCH_CHARS):
            counts.update(set(terms(text[start : start + STRETCH_CHARS])))
    total = counts.total()
    return {term: count / total for term, count in counts.items()}


def everyday_shares() -> dict[str, float]:
    shares: dict[str, float] = {}
    share = 0.0
    for line in (HERE / "everyday.txt").read_text(encoding="utf-8").splitlines():
        if re.fullmatch(r"[\d.]+", line):
            share = float(line) / 1000
        elif not line.startswith("#"):
            shares = dict.fromkeys(word_terms(line), share) | shares
    return shares


def main(folder: Path) -> None:
    shares = Counter(everyday_shares())
    for patterns, weight in MANUALS.items():
        is_chinese = "zh" in patterns[0]
        for term, share in shares_in(file for pattern in patterns for file in folder.glob(pattern)).items():
            if is_chinese != term.isascii():
                shares[term] += weight * share
    english = (folder / "scowl/usr/share/dict/scowl/english-words.10").read_text(encoding="latin-1")
    shares.update(dict.fromkeys(word_terms(english), COMMON_ENGLISH))

    lines = defaultdict(list)
    for term, share in sorted(shares.items()):
        if share >= LEAST_SHARE and not term.isdigit():
            lines[round(2 ** (round(2 * log2(share * 1e6)) / 2))].append(term)
    table = "".join(f"{share} {' '.join(lines[share])} \n" for share in sorted(lines, reverse=True))
    # Terms are looked up between spaces, so the heading has none.
    heading = "#Made_by_benchmarks/words/make_table.py:each_line_is_a_share_per_million,then_its_terms\n"
    (HERE.parent.parent / "templates/common-words.txt").write_text(heading + table, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
