"""A test of placing: source documents with known answers, and a destination without them."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, as_lists, hash_strings, offsets_of, owners, ragged, whole
from catint_dask.catalog.holders import filings
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.errors import CatintError
from catint_dask.evaluation.answers import Answers, read_answers
from catint_dask.evaluation.measures import TOP, Outcome
from catint_dask.evaluation.splits import held_out
from catint_dask.pipeline.linking import find_links, read_links
from catint_dask.pipeline.run import Facts, Run, Stage
from catint_dask.pipeline.stored import STATUSES, Catalog, Placed
from catint_dask.pipeline.study.hiding import digest, hide_documents
from catint_dask.storage import Folder


@dataclass(frozen=True)
class Trial:
    source: Catalog
    destination: Catalog  # as training may see it
    tests: Stage  # for each source part, the test documents' `row` and right `categories`
    tree: Tree  # of those answers: it has the categories that hiding took away
    facts: Facts

    def outcome(self, placed: Placed) -> Outcome:
        tests = [_read_tests(self.tests, part) for part in self.source.parts]
        found = pa.concat_tables(
            placed.placements(part).take(rows["row"]) for part, rows in enumerate(tests)
        )
        offsets, listed = ragged(found["categories"])
        listed = self.destination.stage.folder.read_arrays("kept")["categories"][listed]
        document = owners(offsets)
        rank = np.arange(len(listed)) - offsets[document]
        best = np.full((len(found), TOP), ROOT)
        best[document[rank < TOP], rank[rank < TOP]] = listed[rank < TOP]
        accepted = found["accepted"].to_numpy()
        return Outcome(
            self.tree,
            filings(*ragged(pa.concat_tables(tests)["categories"]), self.tree),
            filings(offsets_of(accepted), listed[rank < accepted[document]], self.tree),
            best,
            ragged(found["confidences"])[1][offsets[:-1]].astype(np.float64),
            found["status"].to_numpy() == STATUSES.index("auto"),
        )


def check_holdout(holdout: float) -> None:
    if not 0 < holdout <= 1:
        raise CatintError(f"holdout cannot be {holdout}: it is a share, above 0 and at most 1.")


def prepare_trial(
    run: Run,
    source: Catalog,
    destination: Catalog,
    link: str,
    holdout: float,
    answers: str | Path | pa.Table | None,
) -> Trial:
    """Test on a share of the answered documents or, with no answers, of the shared ones."""
    given = None if answers is None else read_answers(answers, destination.tree())
    links = find_links(run, source, destination, link)
    tests = _choose_tests(run, source, links, given, holdout)
    _refuse_empty(tests, links, given)

    # With links turned off, a test document that stayed would still be learned by heart.
    same = "auto" if link == "none" else link
    hidden = _linked_to(source, tests, find_links(run, source, destination, same))
    while True:
        rest = hide_documents(run, destination, hidden)
        # With its twin by id gone, a test document may find another by its URL.
        if not len(twins := _linked_to(source, tests, find_links(run, source, rest, same))):
            break
        hidden = np.union1d(hidden, twins)

    facts = {
        "answers": "shared documents" if given is None else "file",
        "test_documents": tests.facts["tests"],
        "hidden_documents": len(hidden),
        "training_documents": rest.size,
        "known_links": find_links(run, source, rest, link).facts["count"],
    }
    if given is None:
        # All its columns are opened now, as the scores outlive the work folder.
        return Trial(source, rest, tests, Tree(destination.tree().table), facts)
    facts["unknown_ids"] = len(given.ids.unique()) - tests.facts["known"]
    return Trial(source, rest, tests, given.tree, facts | {"unknown_categories": given.unknown})


def _choose_tests(
    run: Run, source: Catalog, links: Stage, given: Answers | None, holdout: float
) -> Stage:
    def build(folder: Folder) -> Facts:
        if given:
            folder.write_table("answers", pa.table({"id": given.ids, "category": given.categories}))
        choose = partial(_write_tests, source, None if given else links, holdout, folder)
        known, tests = np.sum(run.map(choose, source.parts), axis=0).tolist()
        return {"known": known, "tests": tests}

    answers = given and [digest(hash_strings(given.ids)), digest(given.categories)]
    return run.stage("choose tests", [links.key, answers, holdout], build)


def _write_tests(
    source: Catalog, links: Stage | None, holdout: float, folder: Folder, part: int
) -> tuple[int, int]:
    ids = whole(source.documents(part, ["id"])["id"])
    if links:
        known = read_links(links, part).select(["row", "categories"])
    else:
        answers = folder.read_table("answers")
        answers = answers.append_column("row", pc.index_in(answers["id"], ids))
        answers = answers.drop_null().sort_by("row")
        rows, counts = np.unique(answers["row"].to_numpy(), return_counts=True)
        categories = as_lists(offsets_of(counts), whole(answers["category"]))
        known = pa.table({"row": rows, "categories": categories})
    tests = known.filter(held_out(ids.take(known["row"]), holdout))
    folder.write_table(f"tests-{part}.arrow", tests)
    return len(known), len(tests)


def _read_tests(tests: Stage, part: int) -> pa.Table:
    return tests.folder.read_table(f"tests-{part}.arrow")


def _refuse_empty(tests: Stage, links: Stage, given: Answers | None) -> None:
    if tests.facts["tests"]:
        return
    if known := tests.facts["known"]:
        raise CatintError(f"--holdout takes none of the {known:,} documents. Give a larger share.")
    if given:
        raise CatintError(f"No id of the answers is in the source. The first is '{given.ids[0]}'.")
    raise CatintError(
        f"There is nothing to test on: {links.facts['decision']}. "
        "Give --answers, a file of source ids and their right categories."
    )


def _linked_to(source: Catalog, tests: Stage, links: Stage) -> Array:
    """The first rows of the destination's documents that are the same as test documents."""
    found = []
    for part in source.parts:
        linked = read_links(links, part)
        tested = np.isin(linked["row"], _read_tests(tests, part)["row"])
        found.append(ragged(linked["documents"].filter(tested))[1])
    return np.unique(np.concatenate(found))
