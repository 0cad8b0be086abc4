"""WordNet through NLTK's reader, which is slow to load and not thread-safe."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetError

from catint_dask.errors import CatintError

Node = tuple[str | None, list[str], list[int]]


class _Reader(WordNetCorpusReader):  # type: ignore[misc]
    """Leaves out the two things that NLTK loads and hypernyms do not need."""

    def open(self, file: str) -> Any:
        if file == "lexnames":  # Debian's copy has none; a synset refers to one by two digits
            return io.StringIO("".join(f"{number} unnamed 0\n" for number in range(100)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        """The map to other languages' wordnets would need NLTK's own copy as well."""


def nltk_copy() -> Any:
    """Where NLTK's data holds WordNet, unpacked or as the zip file that it downloads."""
    try:
        return nltk.data.find("corpora/wordnet/")
    except LookupError:
        raise CatintError(
            "NLTK's data holds no WordNet. Run `python -m nltk.downloader wordnet`, "
            "or set hypernyms to builtin."
        ) from None


@contextmanager
def open_wordnet(folder: Path | None) -> Iterator[Any]:
    """A reader of the WordNet in a folder (or in its `dict`), or else of NLTK's own copy."""
    before = list(nltk.data.path)
    try:
        if folder is None:
            root = nltk_copy()
        else:
            root = str((folder / "dict" if (folder / "dict").is_dir() else folder).resolve())
            nltk.data.path.append(root)  # NLTK reads only from folders that are listed there
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            reader = _Reader(root, None)
        yield reader
    except (OSError, ValueError, StopIteration, WordNetError) as error:
        raise CatintError(f"Cannot read WordNet from {folder or 'NLTK'}: {error}") from None
    finally:
        nltk.data.path[:] = before


def wordnet_nodes(reader: Any, words: Iterable[str]) -> list[Node]:
    """The rows of a `HypernymGraph` for these words, and for every synset above them.

    A word stands for its commonest sense as a noun, or as a verb if it is no noun.
    """
    senses = {
        word: found[0]
        for word in sorted(set(words))
        if (found := reader.synsets(word, "n") or reader.synsets(word, "v"))
    }
    synsets: list[Any] = []
    numbers: dict[str, int] = {}

    def above(synset: Any) -> list[int]:
        parents = sorted(synset.hypernyms() + synset.instance_hypernyms())
        for parent in parents:
            if parent.name() not in numbers:
                numbers[parent.name()] = len(senses) + len(synsets)
                synsets.append(parent)
        return [numbers[parent.name()] for parent in parents]

    nodes: list[Node] = [(word, [], above(sense)) for word, sense in senses.items()]
    for synset in synsets:  # grows as their own parents are met
        names = [name.replace("_", " ").lower() for name in synset.lemma_names()]
        nodes.append((None, names, above(synset)))
    return nodes
