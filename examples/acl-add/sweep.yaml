defaults: {op: binary, fn: add}
sweeps:
  - name: edges
    shape: [[5], [3, 8], [2, 3, 7]]
    padding: [none, edge]
    time: false
  - name: timed
    shape: [16, 56, 56]
