sweeps:
  - name: edges
    op: binary
    fn: [add, mul]
    shape: [2, 3, 5]
    shape_b: [[2, 3, 5], [3, 1]]
    padding: [none, edge]
    time: false
  - name: timed
    op: binary
    fn: add
    shape: [512, 512]
