"""Random PTX programs, and a differential test of the compiler on them."""
