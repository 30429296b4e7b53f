sweeps:
  - name: edges
    op: top_k
    shape: [3, 17]
    k: [1, 3]
    axis: [0, 1]
    largest: [true, false]
    padding: [none, edge]
    time: false
  - name: timed
    op: top_k
    shape: [64, 256]
    k: 8
