cmake_minimum_required(VERSION 3.20...4.0)
project(lpr VERSION 0.1.0 LANGUAGES CXX)

option(LPR_PYTHON "Build the Python extension module" ${SKBUILD})

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
include_directories(cpp cpp/include)
if(MSVC)
  add_compile_options(/W3 /utf-8)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
else()
  # Without fused multiply-adds, every instruction set rounds alike.
  add_compile_options(-Wall -Wextra -ffp-contract=off -fno-math-errno -fno-trapping-math)
endif()

file(GLOB core_sources CONFIGURE_DEPENDS cpp/stages/*.cpp cpp/engine/*.cpp)
add_library(lpr STATIC cpp/kernels/dispatch.cpp ${core_sources})
find_package(Threads REQUIRED)
target_link_libraries(lpr PRIVATE Threads::Threads)

include(cmake/kernels.cmake)
include(cmake/embed.cmake)
lpr_embed(lpr model models/default.lpr)
lpr_embed(lpr formats models/formats.txt)

if(LPR_PYTHON)
  set(PYBIND11_FINDPYTHON ON)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  # NO_EXTRAS: link-time optimisation could move wide instructions into baseline code.
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  target_link_libraries(_core PRIVATE lpr)
  install(TARGETS _core DESTINATION lpr)
endif()
