sweeps:
  - name: edges
    op: permute
    shape: [2, 3, 4..5]
    perm: all
    padding: [none, edge]
    time: false
  - name: timed
    op: permute
    shape: [512, 512]
    perm: [1, 0]
