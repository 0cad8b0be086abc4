"""scikit-learn's LinearSVC, one category against the rest."""

import joblib
import numpy as np
from common import CORES, Job, read_job
from scipy.special import expit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

BATCH = 2000  # scores are dense in documents x categories


def classify(job: Job) -> None:
    train, test = job.tfidf()
    rows, labels = job.single_labels()
    # LinearSVC alone would use one core. It releases the GIL, so threads give it the rest.
    with joblib.parallel_config("threading"):
        model = OneVsRestClassifier(LinearSVC(), n_jobs=CORES)
        model.fit(train[rows].astype(np.float64), labels)
    weights = np.stack([each.coef_[0] for each in model.estimators_], axis=1, dtype=np.float32)
    biases = np.concatenate([each.intercept_ for each in model.estimators_])
    best = []
    for start in range(0, test.shape[0], BATCH):
        scores = test[start : start + BATCH] @ weights + biases
        best += zip(model.classes_[scores.argmax(axis=1)], expit(scores.max(axis=1)), strict=True)
    job.write(best)


if __name__ == "__main__":
    classify(read_job())
