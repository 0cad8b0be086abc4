"""fastText with hierarchical softmax, its quickest loss for many labels."""

import random
import re

import fasttext
from common import CORES, read_job

PREFIX = "__label__"


def classify(loss: str) -> None:
    job = read_job(clean=lambda texts: [" ".join(re.findall(r"\w+", t.lower())) for t in texts])
    examples = list(zip(job.train, job.labels, strict=True))
    random.Random(0).shuffle(examples)  # it learns in file order, and catalogs are often sorted
    with (job.out / "train.txt").open("w") as file:
        for text, labels in examples:
            print(*(f"{PREFIX}{label}" for label in labels), text, file=file)
    # Its default of 5 epochs at a rate of 0.1 is too few for small categories.
    model = fasttext.train_supervised(
        file.name, loss=loss, epoch=25, lr=0.5, thread=CORES, verbose=0
    )
    job.write(
        [
            (int(label[0].removeprefix(PREFIX)), chance[0]) if label else (0, 0.0)
            for label, chance in zip(*model.predict(job.test), strict=True)
        ]
    )


if __name__ == "__main__":
    classify("hs")
