"""A shuffle by ranges of a key's hash, where senders need not know how many will receive."""

from collections.abc import Sequence

import pyarrow as pa

from catint_dask.arrays import hash_strings, share_of
from catint_dask.storage import Folder


def send(folder: Folder, name: str, table: pa.Table, key: str, buckets: int) -> None:
    hashes = hash_strings(table[key])
    table = table.append_column("hash", pa.array(hashes))
    folder.write_buckets(name, table, share_of(hashes, buckets), buckets)


def receive(folder: Folder, names: Sequence[str], buckets: int, part: int, parts: int) -> pa.Table:
    """The rows whose `hash` is in one of `parts` ranges. Those of one key keep their order."""
    overlapping = range(part * buckets // parts, -(-(part + 1) * buckets // parts))
    table = pa.concat_tables(folder.read_bucket(names, bucket) for bucket in overlapping)
    if buckets % parts:
        table = table.filter(share_of(table["hash"].to_numpy(), parts) == part)
    return table
