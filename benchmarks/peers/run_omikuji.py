"""Omikuji, with its defaults. It trains from a file and predicts one document to a call."""

from concurrent.futures import ThreadPoolExecutor

import omikuji
from common import CORES, read_job


def features(matrix, row):
    span = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return zip(matrix.indices[span].tolist(), matrix.data[span].tolist(), strict=True)


job = read_job()
train, test = job.tfidf()
train.sort_indices()
with (job.out / "train.txt").open("w") as file:
    print(*train.shape, len(job.categories), file=file)
    for row, labels in enumerate(job.labels):
        pairs = [f"{term}:{weight:.5f}" for term, weight in features(train, row)]
        file.write(" ".join([",".join(map(str, labels)), *pairs]) + "\n")
model = omikuji.Model.train_on_data(file.name, n_threads=CORES)
model.init_prediction_thread_pool(CORES)


def predict(row):
    return model.predict(features(test, row), top_k=1)[0]


first = predict(0)  # starts Omikuji's own pool, which it would otherwise do in each thread
with ThreadPoolExecutor(CORES) as pool:
    job.write([first, *pool.map(predict, range(1, test.shape[0]))])
