defaults: {op: softmax, axis: 1}
sweeps:
  - name: edges
    shape: [[1, 1], [3, 33], [2, 1000]]
    dtype: [f32, f16, bf16]
    padding: [none, edge]
    time: false
  - name: timed
    shape: [[4096, 128], [1024, 4096]]
