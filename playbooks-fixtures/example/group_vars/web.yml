node_workers: 8
