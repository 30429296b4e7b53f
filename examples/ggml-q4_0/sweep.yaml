defaults: {op: matmul, dtype: {a: f32, b: q4_0}, transpose_b: true}
sweeps:
  - name: edges
    m: 3
    n: 17
    k: [32, 96]
    batch: 2
    padding: [none, edge]
    time: false
  - name: timed
    m: 1
    n: 256
    k: 4096
