# The program is Python. Its modules, and the files that it shares with the
# fuzzer, the tests and the benchmarks, are gathered in lib/ptxopt-selftest.
configure_file(ptxopt-selftest.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ptxopt-selftest
               COPYONLY)

function(gather folder)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB files ${ARGN})
  foreach(file ${files})
    cmake_path(GET file FILENAME name)
    configure_file(${file} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/ptxopt-selftest/${folder}/${name}
                   COPYONLY)
  endforeach()
endfunction()

gather(ptxselftest tools/ptxopt-selftest/ptxselftest/*.py)
gather(ptxfuzz tools/ptxopt-fuzz/ptxfuzz/*.py)
gather(data tools/ptxopt-selftest/recorded.json bench/latency.py
       test/Simulator/Inputs/forms.py test/Simulator/Inputs/forms.sha256)
gather(data/launches bench/kernels/core/*.json bench/kernels/pressure/*.json)
