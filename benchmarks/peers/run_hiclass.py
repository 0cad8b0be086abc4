"""HiClass: logistic regression at each parent, top down."""

import numpy as np
from common import CORES, read_job
from hiclass import LocalClassifierPerParentNode
from sklearn.linear_model import LogisticRegression

job = read_job()
train, test = job.tfidf()
# It always goes down to a leaf, so each category ends in a leaf of its own: its number.
paths = [[*path.split(" > "), f"#{label}"] for label, path in enumerate(job.categories)]
depth = max(map(len, paths))
levels = np.array([path + [""] * (depth - len(path)) for path in paths])
rows, labels = job.single_labels()
model = LocalClassifierPerParentNode(LogisticRegression(C=10), n_jobs=CORES)
model.fit(train[rows], levels[labels])
job.write([(int([*filter(None, path)][-1][1:]), 1.0) for path in model.predict(test)])
