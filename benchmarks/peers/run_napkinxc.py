"""napkinXC's probabilistic label tree, with its defaults."""

from common import CORES, read_job
from napkinxc.models import PLT

job = read_job()
train, test = job.tfidf()
model = PLT(str(job.out / "model"), threads=CORES, seed=1)
model.fit(train, job.labels)
job.write([found[0] for found in model.predict_proba(test, top_k=1)])
