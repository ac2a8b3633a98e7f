"""Checks PtxOpt on a GPU, with no checkout and no CUDA toolkit."""
