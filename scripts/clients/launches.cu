// Launches in the ways that depend on a module's identity: in a graph,
// cooperatively, and with variables of the module.
#include <cooperative_groups.h>
#include <cstdio>

__device__ int total = 5;
__constant__ int step;

__global__ void add() { atomicAdd(&total, step); }

__global__ void addInTwoPhases(int *seen) {
  atomicAdd(&total, 1);
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0 && threadIdx.x == 0)
    *seen = total;
}

int main() {
  int three = 3, afterGraph = 0, afterGrid = 0, blocks = 0, *seen = nullptr;
  cudaMemcpyToSymbol(step, &three, sizeof(three));

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add<<<2, 32, 0, stream>>>();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&instance, graph);
  for (int round = 0; round < 10; ++round)
    cudaGraphLaunch(instance, stream);
  cudaStreamSynchronize(stream);
  cudaMemcpyFromSymbol(&afterGraph, total, sizeof(total));

  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, addInTwoPhases, 256, 0);
  blocks *= device.multiProcessorCount;
  cudaMalloc(&seen, sizeof(*seen));
  void *arguments[] = {&seen};
  cudaLaunchCooperativeKernel(addInTwoPhases, blocks, 256, arguments);
  cudaMemcpy(&afterGrid, seen, sizeof(*seen), cudaMemcpyDeviceToHost);

  std::printf("%d after the graph, %d after the grid\n", afterGraph, afterGrid);
  return cudaGetLastError() || afterGraph != 5 + 10 * 64 * 3 || afterGrid != afterGraph + 256 * blocks;
}
