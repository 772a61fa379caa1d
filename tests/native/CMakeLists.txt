# Programs that use only the public API and no Python, so that .ci/platforms can build them for any target.

foreach(program test_api report)
  add_executable(${program} ${program}.cpp)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(${program} PRIVATE lpr::lpr Threads::Threads)
  # Windows looks for a DLL beside the program.
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
