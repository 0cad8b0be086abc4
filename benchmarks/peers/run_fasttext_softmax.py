"""fastText with a full softmax: more accurate, but its time grows with the categories."""

from run_fasttext import classify

classify("softmax")
