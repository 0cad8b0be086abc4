"""What a person should know about a catalog that was read, in plain sentences."""

from catint_dask.catalog.columns import Columns
from catint_dask.catalog.options import Request


def find_problems(counts: dict[str, int], columns: Columns, request: Request) -> list[str]:
    findings = {
        "rejected": "Records that cannot be used",
        "skipped": "Files in other formats, which were left out",
        "uncategorised": "Documents with no category",
        "without_text": "Documents with no title and no text",
        "void_ids": "Rows whose id is a placeholder or is shared by different records, read as "
        f"having none ({request.flag('id')} names another column)",
        "conflicting": "Ids that rows with different titles share, each read as one document "
        f"({request.flag('id')} names another column, or none)",
        "without_page": "Documents with no page in the crawl",
    }
    if counts["without_text"] == counts["documents"]:
        findings["without_text"] += f" ({request.flag('title')} names their column)"
    if counts["pointed_ids"] == counts["rows"]:
        findings["pointed_ids"] = "Ids such as 12.0, which stay as written and do not match 12"
    if columns.parent and request.side != "destination":  # products' variants have parents too
        findings["declared"] = (
            "Rows with a parent column, read as categories "
            f"({request.flag('title')} {columns.category[0]!r} reads them as documents)"
        )
    return [f"{what}: {counts[key]:,}." for key, what in findings.items() if counts.get(key)]
