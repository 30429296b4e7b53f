sweeps:
  - name: edges
    op: reduce
    fn: [sum, mean]
    shape: [2, 3, 5]
    axes: [[2], [0, 1]]
    padding: [none, edge]
    time: false
  - name: timed
    op: reduce
    fn: sum
    shape: [512, 512]
    axes: [1]
