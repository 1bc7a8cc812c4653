"""A Ray cluster on loopback: a head without workers, and a node for each JSON environment given.

Prints what a driver needs. A line on standard input kills the last node; the end of input stops the cluster.
"""

import json
import os
import sys

from dse.workers.cluster import EMBEDDED, OBJECT_STORE_BYTES, import_ray

import_ray(embedded=True)
from ray.cluster_utils import Cluster  # noqa: E402

small = {"num_gpus": 0, "object_store_memory": OBJECT_STORE_BYTES}
cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False, **small})
nodes = []
for environment in sys.argv[1:]:
    os.environ.update(json.loads(environment))
    nodes.append(cluster.add_node(num_cpus=1, **small))
driver = {name: os.environ[name] for name in (*EMBEDDED, "RAY_AUTH_TOKEN")}
print(json.dumps({"address": cluster.address, "env": driver}), flush=True)
for _ in sys.stdin:
    cluster.remove_node(nodes.pop(), allow_graceful=False)
cluster.shutdown()
