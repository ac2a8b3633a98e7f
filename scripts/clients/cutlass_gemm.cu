// A warp-specialized GEMM of CUTLASS: wgmma, multicast tensor copies, clusters
// and setmaxnreg. Its factors are small whole numbers, so the result is exact.

#include "expect.h"

#include <cutlass/cutlass.h>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <random>

using Half = cutlass::half_t;
using Rows = cutlass::layout::RowMajor;
using Columns = cutlass::layout::ColumnMajor;
using Hopper = cutlass::arch::Sm90;
using TensorCores = cutlass::arch::OpClassTensorOp;
using Tile = cute::Shape<cute::_128, cute::_128, cute::_64>;
using Cluster = cute::Shape<cute::_2, cute::_1, cute::_1>;

using Epilogue = cutlass::epilogue::collective::CollectiveBuilder<
    Hopper, TensorCores, Tile, Cluster,
    cutlass::epilogue::collective::EpilogueTileAuto, float, float, float, Rows,
    4, float, Rows, 4,
    cutlass::epilogue::TmaWarpSpecializedCooperative>::CollectiveOp;
using Stages = cutlass::gemm::collective::StageCountAutoCarveout<sizeof(
    Epilogue::SharedStorage)>;
using Mainloop = cutlass::gemm::collective::CollectiveBuilder<
    Hopper, TensorCores, Half, Rows, 8, Half, Columns, 8, float, Tile, Cluster,
    Stages, cutlass::gemm::KernelTmaWarpSpecializedCooperative>::CollectiveOp;
using Gemm = cutlass::gemm::device::GemmUniversalAdapter<
    cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, Mainloop,
                                         Epilogue>>;

template <typename T>
static std::vector<T> draw(int count) {
  std::mt19937 random(count);
  std::vector<T> values;
  while (count--)
    values.push_back(T(int(random() % 7) - 3));
  return values;
}

int main() {
  // No size is a multiple of the tile's.
  constexpr int m = 500, n = 264, k = 456;
  constexpr float alpha = 2, beta = -1;
  std::vector<Half> a = draw<Half>(m * k), b = draw<Half>(n * k);
  std::vector<float> c = draw<float>(m * n), right;
  for (int row = 0; row < m; ++row)
    for (int column = 0; column < n; ++column) {
      float sum = 0;
      for (int i = 0; i < k; ++i)
        sum += float(a[row * k + i]) * float(b[column * k + i]);
      right.push_back(alpha * sum + beta * c[row * n + column]);
    }

  auto stride = [](int64_t length) {
    return cute::make_stride(length, cute::_1(), int64_t(0));
  };
  float *d = upload(c);
  Gemm::Arguments arguments = {
      cutlass::gemm::GemmUniversalMode::kGemm,
      {m, n, k},
      {upload(a), stride(k), upload(b), stride(k)},
      {{alpha, beta}, upload(c), stride(n), d, stride(n)}};
  char *workspace =
      upload(std::vector<char>(Gemm::get_workspace_size(arguments) + 1));
  expect(Gemm()(arguments, workspace) == cutlass::Status::kSuccess, "the launch");
  expect(download(d, right.size()) == right, "the product");
  std::printf("the %d x %d x %d product is right\n", m, n, k);
}
