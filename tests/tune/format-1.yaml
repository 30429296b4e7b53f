# Every later release must read this file as it stands.
version: 1
devices:
  - device: "AMD EPYC 9R14"
    driver: host
    kernels:
      - case: "{op: permute, shape: [4, 6], perm: [1, 0]}"
        id: "d4fda688b2cf41d6"
        backend: paced
        impl: default
        threads: 1
        parameters: {MODE: 1}
        speedup: 4.98
  - device: "An imaginary GPU"
    driver: "1.20"
    kernels:
      - case: "{op: matmul, m: 512, n: 512, k: 512}"
        id: "0123456789012345"
        backend: opencl
        impl: tiled
        parameters: {tile_m: 64, tile_n: 128, splits: 2}
        preferred: true
