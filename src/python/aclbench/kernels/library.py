"""The worker's library, which is the harness itself without its commands."""

import ctypes

Ask = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)
Step = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int64, ctypes.c_int32)


class Library:
    def __init__(self, path: str) -> None:
        loaded = ctypes.CDLL(path)
        self.serve = loaded.aclbench_serve
        self.serve.argtypes = [ctypes.c_char_p, Ask, Step]
        # These two give the address of a DLPack tensor of bytes. They keep the interpreter's lock, since the harness
        # lets only one thread allocate at a time.
        locked = ctypes.PyDLL(path)
        self.borrow = locked.aclbench_borrow
        self.borrow.argtypes = [ctypes.c_void_p, ctypes.c_int64, ctypes.c_int]
        self.allocate = locked.aclbench_allocate
        self.allocate.argtypes = [ctypes.c_char_p, ctypes.c_int64, ctypes.c_int]
        self.borrow.restype = self.allocate.restype = ctypes.c_void_p
