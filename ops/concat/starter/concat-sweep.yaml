sweeps:
  - name: edges
    op: concat
    shapes: [[2, 3, 5], [2, 1, 5], [2, 4, 5]]
    axis: 1
    padding: [none, edge]
    time: false
  - name: timed
    op: concat
    shapes: [[256, 512], [256, 512]]
    axis: 1
