"""How work runs on this machine: compiled kernels, threads, limits and progress."""
