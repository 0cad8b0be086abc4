"""Keywords, hypernyms and label thesauri: the parts of eq. 3.13."""
