// The launch's dynamic bytes reach the back end, so spills go to shared memory, clear of those bytes.
// DEFINE: %{more} =
// DEFINE: %{compile} = ptxopt-opt %s -o %t.mlir --gpu-lower-to-ptxopt-pipeline="ptxas-cmd-options=' \
// DEFINE:   --register-cap=24 --report=json --report-file=%t.json %{more}'"
// RUN: %{compile} && FileCheck %s --check-prefix=REPORT < %t.json
// RUN: %run %t.mlir | FileCheck %s --match-full-lines

// REPORT: "dynamic_shared_bytes": 160,
// REPORT: "local": 0,
// REPORT-NEXT: "shared": {{[1-9]}}

// The user's word beats the launches.
// REDEFINE: %{more} = --dynamic-shared=4096
// RUN: %{compile} && grep '"dynamic_shared_bytes": 4096' %t.json

!bytes = memref<?xi8, #gpu.address_space<workgroup>>
!words = memref<40xi32, #gpu.address_space<workgroup>>
module attributes {gpu.container_module} {
  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %size = arith.constant 160 : i32
    %data = memref.alloca() : memref<40xi32>
    %any = memref.cast %data : memref<40xi32> to memref<*xi32>
    gpu.host_register %any : memref<*xi32>
    %steps = vector.step : vector<40xindex>
    %numbers = arith.index_cast %steps : vector<40xindex> to vector<40xi32>
    vector.store %numbers, %data[%c0] : memref<40xi32>, vector<40xi32>

    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1)
               dynamic_shared_memory_size %size {
      %dynamic = gpu.dynamic_shared_memory : !bytes
      %tile = memref.view %dynamic[%c0][] : !bytes to !words
      %kept = vector.load %data[%c0] : memref<40xi32>, vector<40xi32>
      gpu.barrier
      %squares = arith.muli %kept, %kept : vector<40xi32>
      vector.store %squares, %tile[%c0] : !words, vector<40xi32>
      gpu.barrier
      %read = vector.load %tile[%c0] : !words, vector<40xi32>
      %sums = arith.addi %read, %kept : vector<40xi32>
      vector.store %sums, %data[%c0] : memref<40xi32>, vector<40xi32>
      gpu.terminator
    }

    // The sum of i * i + i, for i below 40.
    // CHECK: 21320
    %result = vector.load %data[%c0] : memref<40xi32>, vector<40xi32>
    %total = vector.reduction <add>, %result : vector<40xi32> into i32
    vector.print %total : i32
    return
  }
}
