"""report.html: bounded summaries of a run, and the page that shows them."""
