# Someone's project, which builds lpr as part of itself or, in C alone, finds it installed.
cmake_minimum_required(VERSION 3.21...4.0)
project(host LANGUAGES C)

if(LPR_SOURCE)
  enable_language(CXX)
  add_subdirectory(${LPR_SOURCE} lpr)
else()
  find_package(lpr REQUIRED)
endif()

add_executable(read_plates_c ../../../examples/read_plates.c)
target_link_libraries(read_plates_c PRIVATE lpr::lpr)
