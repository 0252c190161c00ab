import hardware  # line: import

BACKEND = "gpu" if hardware.HAS_GPU else "cpu"
