// RUN: ptxopt-opt %s --ptxopt-infer-dynamic-shared | FileCheck %s --implicit-check-not=launched_

module attributes {gpu.container_module} {
  gpu.module @m {
    // CHECK: @none() kernel attributes {ptxopt.launched_dynamic_shared = 0 : i32}
    gpu.func @none() kernel { gpu.return }
    // CHECK: @agreed() kernel attributes {ptxopt.launched_dynamic_shared = 64 : i32}
    gpu.func @agreed() kernel { gpu.return }
    gpu.func @differing() kernel { gpu.return }
    gpu.func @variable() kernel attributes {ptxopt.launched_dynamic_shared = 64 : i32} { gpu.return }
    gpu.func @negative() kernel { gpu.return }
    gpu.func @unlaunched() kernel { gpu.return }
  }

  func.func @host(%n: index, %any: i32) {
    %bytes = arith.constant 64 : i32
    %bad = arith.constant -1 : i32
    gpu.launch_func @m::@none blocks in (%n, %n, %n) threads in (%n, %n, %n)
    gpu.launch_func @m::@agreed blocks in (%n, %n, %n) threads in (%n, %n, %n) dynamic_shared_memory_size %bytes
    gpu.launch_func @m::@agreed blocks in (%n, %n, %n) threads in (%n, %n, %n) dynamic_shared_memory_size %bytes
    gpu.launch_func @m::@differing blocks in (%n, %n, %n) threads in (%n, %n, %n) dynamic_shared_memory_size %bytes
    gpu.launch_func @m::@differing blocks in (%n, %n, %n) threads in (%n, %n, %n)
    gpu.launch_func @m::@differing blocks in (%n, %n, %n) threads in (%n, %n, %n) dynamic_shared_memory_size %bytes
    gpu.launch_func @m::@variable blocks in (%n, %n, %n) threads in (%n, %n, %n) dynamic_shared_memory_size %any
    gpu.launch_func @m::@variable blocks in (%n, %n, %n) threads in (%n, %n, %n) dynamic_shared_memory_size %bytes
    gpu.launch_func @m::@negative blocks in (%n, %n, %n) threads in (%n, %n, %n) dynamic_shared_memory_size %bad
    return
  }
}
