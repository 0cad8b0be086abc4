"""For whole pages: BeautifulSoup on lxml, NLTK's Porter stems, then LinearSVC."""

import re
from functools import cache
from multiprocessing import Pool

from bs4 import BeautifulSoup
from common import CORES, read_job
from nltk.stem import PorterStemmer
from run_linearsvc import classify
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

stem = cache(PorterStemmer().stem)


def stems(page: str) -> str:
    words = re.findall(r"\w+", BeautifulSoup(page, "lxml").get_text(" ").lower())
    return " ".join(stem(word) for word in words if word not in ENGLISH_STOP_WORDS)


def clean(pages: list[str]) -> list[str]:
    with Pool(CORES) as pool:
        return pool.map(stems, pages, chunksize=8)


if __name__ == "__main__":
    classify(read_job(["html"], clean))
