sweeps:
  - name: edges
    op: activation
    fn: [relu, leaky_relu]
    shape: [2, 3, 4..5]
    padding: [none, edge]
    time: false
  - name: timed
    op: activation
    fn: relu
    shape: [512, 512]
