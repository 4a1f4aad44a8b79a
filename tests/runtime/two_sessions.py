"""Reads from S3 in a worker, in two local sessions, one after the other. test_cluster.py runs it."""

import os
import sys

import ray  # Before the session sets its switches, as a user's script would.

from splicescape.runtime import cluster, storage

home = os.environ["HOME"]
for _ in range(2):
    with cluster.ray_session():
        with cluster.ray_session():
            system, path = storage.filesystem(sys.argv[1])
        print(ray.get(ray.remote(lambda fs, at: fs.open_input_stream(at).read()).remote(system, path)))
print(os.environ["HOME"] == home, ray.is_initialized())
