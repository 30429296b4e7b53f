sweeps:
  - name: edges
    op: matmul
    m: 3
    n: 5
    k: [1, 17]
    transpose_b: [false, true]
    bias: true
    padding: [none, edge]
    time: false
  - name: timed
    op: matmul
    m: 128
    n: 128
    k: 128
