node_port: 8080
node_workers: 2
