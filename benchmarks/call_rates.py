"""How many SNVs, and indels, have a largest delta above each threshold, in `score`'s Parquet outputs.

python benchmarks/call_rates.py OURS.parquet WITH_SPLICEAI_WEIGHTS.parquet
"""

import sys

import numpy as np
import pyarrow.parquet as pq

from splicescape.scoring.deltas import EVENTS

for path in sys.argv[1:]:
    table = pq.read_table(path).drop_columns("skip").drop_null()
    largest = np.max([table[f"DS_{event}"] for event in EVENTS], axis=0)
    lengths = [np.array([len(each) for each in table[allele].to_pylist()]) for allele in ("ref", "alt")]
    for kind, rows in (("SNVs", lengths[0] == lengths[1]), ("indels", lengths[0] != lengths[1])):
        counts = ", ".join(f"{(largest[rows] > each).sum()} above {each}" for each in (0.1, 0.2, 0.5))
        print(f"{path}, {rows.sum()} {kind}: {counts}")
