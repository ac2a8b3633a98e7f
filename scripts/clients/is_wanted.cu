// With -rdc=true this is an object of its own, which the linker must resolve.

__host__ __device__ bool isWanted(unsigned key) { return key % 7 < 3; }
