"""Build the hypernym table that ships in the package, from a WordNet folder.

On Debian:  apt-get install wordnet-base && python scripts/build_hypernyms.py /usr/share/wordnet
"""

import sys
from itertools import takewhile
from pathlib import Path

import pyarrow.parquet as pq

from catint_dask.expansion.hypernyms import BUILTIN, HypernymGraph
from catint_dask.expansion.wordnet import open_wordnet, wordnet_nodes


def written_forms(reader, folder):
    """Every single word that NLTK can trace to a noun or a verb: its suffix rules, backwards."""
    for part, name in [("n", "noun"), ("v", "verb")]:
        for lemma in reader.all_lemma_names(part):
            yield lemma
            for ending, base in reader.MORPHOLOGICAL_SUBSTITUTIONS[part]:
                if lemma.endswith(base):
                    yield lemma.removesuffix(base) + ending
        for line in (folder / f"{name}.exc").read_text().splitlines():
            yield line.split()[0]


def licence(folder):
    """The notice that opens each of WordNet's files, without its line numbers."""
    with (folder / "data.noun").open() as file:
        lines = takewhile(lambda line: line.startswith(" "), file)
        return "".join(line.strip().partition(" ")[2] + "\n" for line in lines)


def main(folder):
    with open_wordnet(folder) as reader:
        nodes = wordnet_nodes(reader, filter(str.isalnum, written_forms(reader, folder)))
    pq.write_table(
        HypernymGraph.of_nodes(nodes).table,
        BUILTIN,
        compression="zstd",
        compression_level=19,
        use_dictionary=False,
        column_encoding={"word": "DELTA_BYTE_ARRAY"},
    )
    BUILTIN.with_name("WORDNET-LICENSE").write_text(licence(folder))
    print(f"{len(nodes):,} words and synsets in {BUILTIN.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
