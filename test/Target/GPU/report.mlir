// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{compile} = ptxopt-opt %s --gpu-lower-to-ptxopt-pipeline

// With no file a report is a remark. It quotes the source, and changes no code.
// RUN: %{compile}=ptxas-cmd-options=-lineinfo -o without.mlir
// RUN: %{compile}="ptxas-cmd-options='-lineinfo --report=text'" -o with.mlir 2>&1 | FileCheck %s
// RUN: cmp with.mlir without.mlir

// Each of several modules has a file of its own. The page leads from sass to ptx ops to the source.
// RUN: %{compile}="ptxas-cmd-options='--report=html --report-file=r.html'" -o /dev/null
// RUN: %python %S/Inputs/trace_store.py r.first.html | FileCheck %s --check-prefix=PAGE
// RUN: grep '"name":"written"' r.second.html

// A tuning file that was made for the PTX of a module holds for the module.
// RUN: ptxopt-opt %root/examples/scale.mlir --gpu-lower-to-ptxopt-pipeline=cubin-format=isa \
// RUN:   | %python %S/Inputs/tune_for_isa.py > tuned.json
// RUN: ptxopt-opt %root/examples/scale.mlir -o /dev/null 2>&1 \
// RUN:   --gpu-lower-to-ptxopt-pipeline="ptxas-cmd-options='--tuning-file=tuned.json --report=json'" \
// RUN:   | grep '"chosen": 56'
// RUN: sed s/arith.mulf/arith.addf/ %root/examples/scale.mlir | ptxopt-opt -o /dev/null 2>&1 \
// RUN:   --gpu-lower-to-ptxopt-pipeline=ptxas-cmd-options=--tuning-file=tuned.json \
// RUN:   | grep '2:3: warning: Entry scale has changed since it was tuned'

// MLIR's flags for looking at passes reach ours.
// RUN: %{compile} --mlir-print-ir-after-all -o /dev/null 2>&1 | FileCheck %s --check-prefix=ALL
// ALL: IR Dump After {{.*}}(ptx-simplify)
// ALL: ptx.st.global
// ALL: IR Dump After {{.*}}(sass-allocate-registers)
// ALL: sass.stg
// ALL: IR Dump After {{.*}}(gpu-module-to-binary)

// CHECK: report.mlir:[[#@LINE+1]]:1: remark: PtxOpt's report:
gpu.module @first {
  // CHECK: Kernel copy
  gpu.func @copy(%in: memref<f32>, %out: memref<f32>) kernel {
    // CHECK: report.mlir:[[#@LINE+1]] %x = memref.load
    %x = memref.load %in[] : memref<f32>
    // PAGE: STG{{.*}} <- ptx.st.global{{.*}} <- memref.store %x
    memref.store %x, %out[] : memref<f32>
    gpu.return
  }
}

// CHECK: Kernel written
gpu.module @second {
  builtin.module {
    ptx.func @written() attributes {kernel} { ptx.exit }
  }
}
