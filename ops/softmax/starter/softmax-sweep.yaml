sweeps:
  - name: edges
    op: softmax
    shape: [2, 3, 5]
    axis: [1, -1]
    log: [false, true]
    padding: [none, edge]
    time: false
  - name: timed
    op: softmax
    shape: [128, 512]
